import { randomUUID } from 'node:crypto';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { claimTasks, msUntilDue, settleTasks } from './leases.ts';
import { markTasks } from './marks.ts';

const postgres = useDatabase();

const ANYONE = { after: '', busy: [] };
const markOf = (organizationId, id, fields) => ({
  workload: { id, organizationId, organization: 'o', databaseId: 'd', database: 'd' },
  ...fields,
});
const marksOf = (organization, count) =>
  Array.from({ length: count }, (_, n) => markOf(organization, `${organization}${n}`));

test('a round is shared among organizations, and two workers never hold the same task', async () => {
  const { db } = postgres;
  const worker = randomUUID();
  await markTasks(db, worker, [...marksOf('large', 300), ...marksOf('small', 1)]);

  const first = await claimTasks(db, worker, ANYONE, 100);
  const others = await Promise.all(Array.from({ length: 4 }, () => claimTasks(db, worker, ANYONE, 100)));

  expect(first.filter(({ organizationId }) => organizationId === 'small')).toHaveLength(1);
  const ids = [first, ...others].flat().map(({ workloadId }) => workloadId);
  expect([ids.length, new Set(ids).size]).toEqual([301, 301]);
});

test('finishing a task does not swallow a mark that came meanwhile', async () => {
  const { db } = postgres;
  const worker = randomUUID();
  await markTasks(db, worker, marksOf('org', 2));
  const tasks = await claimTasks(db, worker, ANYONE, 100);

  await markTasks(db, worker, [markOf('org', 'org1')]);
  await settleTasks(db, worker, tasks, []);

  expect(await claimTasks(db, worker, ANYONE, 100)).toMatchObject([{ workloadId: 'org1' }]);
});

test('a burst that never goes quiet is cut off after ten quiet periods', async () => {
  const { db } = postgres;
  const worker = randomUUID();
  const markAfter = async (hours) => {
    const earlier = sql`now() - ${hours}::integer * interval '1 hour'`;
    await db.updateTable('tasks').set({ marked_at: earlier }).where('worker', '=', worker).execute();
    await markTasks(db, worker, [markOf('org', 'id', { quietMs: 3_600_000 })]);
    return Math.round((await msUntilDue(db, worker)) / 3_600_000) + 0;
  };

  expect([await markAfter(0), await markAfter(9), await markAfter(10)]).toEqual([1, 1, 0]);
});
