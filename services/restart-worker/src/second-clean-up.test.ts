import { resolution, withdrawal } from '@outfall/domain';
import { WORKLOAD } from '@outfall/domain/life.fixture';
import { pageStatuses } from '@outfall/projections';
import { commitEffects } from '@outfall/subscription';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { recordedLog } from '@outfall/testkit/recorded-log';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { startResync } from './resync.ts';
import { nextCleanUpPass } from './second-clean-up.ts';

const postgres = useDatabase();
const hostOf = (service) => ({ service, postgres, db: postgres.db, logger: recordedLog().logger });

beforeAll(async () => {
  const effects = {
    deleted: (step) => withdrawal(step, 'deleted'),
    erased: (step) => resolution({ ...step, scrub: true }, []),
    saved: (step) => resolution(step, []),
    stopped: (step) => withdrawal(step, 'stopped'),
  };
  const decisions = Object.entries(effects).map(([id, effectOf]) => {
    const workload = { ...WORKLOAD, id };
    return {
      workload,
      decide: () => [effectOf({ workload, asOf: 1, causes: [1], project: {}, plan: 'pro' })],
    };
  });
  await commitEffects(hostOf('projector'), () => decisions);
});

const inMinutes = (minutes) => Date.now() + minutes * 60_000;

test.each([
  ['once, five minutes after the command', [0, 4, 6, 7], [[], [], ['deleted', 'erased'], []]],
  ['also after a long outage', [0, 600], [[], ['deleted', 'erased']]],
  ['by a process that starts within the hour', [59], [['deleted', 'erased']]],
  ['not by every later process', [61], [[]]],
])('a deletion or an erasure is cleaned up again: %s', async (_, minutes, expected) => {
  const statuses = await pageStatuses(postgres.db, '', 10);
  const passes = [];
  for (const minute of minutes)
    passes.push(await nextCleanUpPass(postgres.db, inMinutes(minute), passes.at(-1)));

  expect(passes.map(({ covers }) => statuses.filter(covers).map(({ workload }) => workload.id))).toEqual(
    expected,
  );
});

test('the second clean-up is a task that no command waits for', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: inMinutes(6) });
  onTestFinished(() => vi.useRealTimers());

  await new Promise((wake) => {
    const resync = startResync(hostOf('restart-worker'), {}, new Set(), { wake });
    onTestFinished(resync.stop);
  });

  const tasks = postgres.db
    .selectFrom('tasks')
    .select(['worker', 'workload_id', 'cause'])
    .orderBy('workload_id');
  expect(await tasks.execute()).toEqual([
    { worker: 'restart-worker', workload_id: 'deleted', cause: null },
    { worker: 'restart-worker', workload_id: 'erased', cause: null },
  ]);
});
