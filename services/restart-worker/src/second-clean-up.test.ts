import { resolution, Secret, withdrawal } from '@outfall/domain';
import { WORKLOAD } from '@outfall/domain/life.fixture';
import { filesRuntime } from '@outfall/runtime';
import { createMetrics } from '@outfall/service-host';
import { commitEffects, readProgress } from '@outfall/subscription';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { recordedLog } from '@outfall/testkit/recorded-log';
import { scratchFolder } from '@outfall/testkit/server-process';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { startRestartWorker } from './index.ts';

const postgres = useDatabase();

const EFFECTS = {
  deleted: [(step) => withdrawal(step, 'deleted')],
  'erased-and-deleted': [
    (step) => resolution({ ...step, scrub: true }, []),
    (step) => withdrawal(step, 'deleted'),
  ],
  saved: [(step) => resolution(step, [])],
  stopped: [(step) => withdrawal(step, 'stopped')],
  'stopped-and-erased': [(step) => withdrawal({ ...step, scrub: true }, 'stopped')],
};
const workloadOf = (id) => ({ ...WORKLOAD, id, database: id, databaseId: id });

test('a revision that lands after a deletion or an erasure goes five minutes later, under another worker', async () => {
  const { db } = postgres;
  const runtime = filesRuntime({ dataDir: await scratchFolder('pods') });
  const hostOf = (service) => ({
    service,
    postgres,
    db,
    logger: recordedLog().logger,
    metrics: createMetrics(),
  });
  const start = () =>
    startRestartWorker(hostOf('restart-worker'), {
      runtime,
      builtin: { remove() {} },
      caps: { fleet: 1, organization: 1 },
    });
  const tasks = () =>
    db
      .selectFrom('tasks')
      .select([
        'workload_id as id',
        sql`round(extract(epoch from due_at - marked_at))::integer`.as('seconds'),
      ])
      .orderBy('workload_id')
      .execute();
  const erased = ['deleted', 'erased-and-deleted', 'stopped-and-erased'];
  await commitEffects(hostOf('projector'), () =>
    Object.entries(EFFECTS).map(([id, effectsOf]) => {
      const step = { workload: workloadOf(id), asOf: 1, causes: [1], project: {}, plan: 'pro' };
      return { workload: step.workload, decide: () => effectsOf.map((effectOf) => effectOf(step)) };
    }),
  );

  const first = await start();
  await expect.poll(tasks, { timeout: 20_000 }).toEqual(erased.map((id) => ({ id, seconds: 300 })));
  await first.stop();
  const { consumers, waiting } = await readProgress(db, {});
  expect([consumers.filter(({ tasks }) => tasks > 0), waiting]).toEqual([[], []]);

  const late = { id: 'late', collector: new Secret('{}'), environment: new Map() };
  for (const id of erased) await runtime.publish(workloadOf(id), late);
  await db
    .updateTable('tasks')
    .set({ due_at: new Date(0) })
    .execute();
  onTestFinished((await start()).stop);

  await expect.poll(tasks, { timeout: 20_000 }).toEqual([]);
  expect(await Promise.all(erased.map((id) => runtime.has(workloadOf(id), 'late')))).toEqual([
    false,
    false,
    false,
  ]);
});
