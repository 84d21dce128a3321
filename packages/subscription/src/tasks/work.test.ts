import { randomUUID } from 'node:crypto';
import { aborted } from 'node:util';
import { createMetrics } from '@outfall/service-host';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { recordedLog } from '@outfall/testkit/recorded-log';
import { sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LEASE_MS } from './leases.ts';
import { markTasks } from './marks.ts';
import { createRound } from './round.ts';
import { startWork } from './work.ts';

const postgres = useDatabase();
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 25 });

/** A worker whose rounds for the organization `large` do not end until the test does. */
async function stuckOnFanOut() {
  const { db } = postgres;
  const service = randomUUID();
  const rounds = [];
  const ending = new AbortController();
  const host = { db, service, logger: recordedLog().logger, metrics: createMetrics() };
  const work = startWork(host, async (tasks) => {
    rounds.push([...new Set(tasks.map(({ organizationId }) => organizationId))]);
    if (tasks[0].organizationId === 'large') await aborted(ending.signal, rounds);
    return [];
  });
  onTestFinished(() => Promise.all([work.stop(), ending.abort()]));

  async function mark(organizationId, count) {
    const workload = { organizationId, organization: 'o', databaseId: 'd', database: 'd' };
    const marks = Array.from({ length: count }, (_, n) => ({
      workload: { ...workload, id: organizationId + n },
    }));
    await markTasks(db, service, marks);
    work.wake();
  }
  await mark('large', 300);
  await eventually(() => expect(rounds).toHaveLength(1));
  return { service, rounds, mark };
}

test("a tenant does not wait for another's round to end", async () => {
  const { rounds, mark } = await stuckOnFanOut();

  await mark('small', 1);

  await eventually(() => expect(rounds).toEqual([['large'], ['small']]));
});

test('a long round keeps its leases', async () => {
  const { service } = await stuckOnFanOut();
  const ofWorker = sql`worker = ${service}`;
  await sql`update tasks set due_at = now() where ${ofWorker}`.execute(postgres.db);

  await eventually(async () => {
    const leased = await sql`select from tasks where ${ofWorker} and due_at > now()`.execute(postgres.db);
    expect(leased.rows).toHaveLength(100);
  });
});

test('renewals that have to wait do not pile up, each on a connection of its own', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => vi.useRealTimers());
  let statements = 0;
  const db = postgres.db.withPlugin({
    transformQuery: ({ node }) => node,
    async transformResult({ result }) {
      statements += 1;
      return result;
    },
  });
  const host = { db, service: randomUUID(), logger: recordedLog().logger, metrics: createMetrics() };

  await createRound(host, async () => {
    vi.advanceTimersByTime(10 * LEASE_MS);
    return [];
  })([{ workloadId: 'w', mark: 1 }]);

  const [renewals, settlements] = [1, 1];
  expect(statements).toBe(renewals + settlements);
});
