import { nextRestart, publication, Secret, STANDARD_PORTS, withdrawal } from '@outfall/domain';
import { WORKLOAD as workload } from '@outfall/domain/life.fixture';
import { readStatuses } from '@outfall/projections';
import { filesRuntime } from '@outfall/runtime';
import { createMetrics } from '@outfall/service-host';
import { commitEffects } from '@outfall/subscription';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { scratchFolder } from '@outfall/testkit/server-process';
import { expect, test } from 'vitest';
import { createRestartMetrics } from './metrics.ts';
import { createReconciler } from './reconcile.ts';

const postgres = useDatabase();

test('the last good revision is kept until the log names a newer one', async () => {
  const host = { service: 'restart-worker', postgres, db: postgres.db, metrics: createMetrics() };
  const files = filesRuntime({ dataDir: await scratchFolder('pods') });
  const record = (decide) => commitEffects(host, () => [{ workload, decide }]);
  const revisionOf = (asOf) => `${asOf}`.repeat(16);

  async function send(asOf) {
    const revision = revisionOf(asOf);
    await files.publish(workload, { id: revision, collector: new Secret('{}'), environment: new Map() });
    const release = { asOf, causes: [asOf], request: 0, rollout: asOf, project: {} };
    await record(() => [
      publication({ workload }, release, { revision, inputs: revision, ports: STANDARD_PORTS }),
    ]);
    await record((status) => [nextRestart(status)]);
  }
  function reconcile(whileApplying) {
    const runtime = { ...files, apply: (...args) => files.apply(...args).then(whileApplying) };
    const work = createReconciler(
      host,
      { runtime, deadlineMs: 60_000 },
      createRestartMetrics({ ...host, metrics: createMetrics() }),
      () => {},
    );
    return work([{ workloadId: workload.id, failures: 0 }]);
  }
  const stored = () => Promise.all([1, 2, 3].map((asOf) => files.has(workload, revisionOf(asOf))));

  await send(1);
  await reconcile();
  await send(2);
  await reconcile(() => send(3));

  const { lastGood } = (await readStatuses(postgres.db, [workload.id])).get(workload.id);
  expect([lastGood.revision, await stored()]).toEqual([revisionOf(1), [true, true, true]]);

  await reconcile();
  expect(await stored()).toEqual([false, false, true]);
});

test('an attempt that a deletion has left without its revision and its values is deferred, and does not fail', async () => {
  const host = { service: 'restart-worker', postgres, db: postgres.db, metrics: createMetrics() };
  const deleted = { ...workload, id: 'deleted', databaseId: 'deleted' };
  const release = { asOf: 9, causes: [9], request: 0, rollout: 9, project: {} };
  const rendered = { revision: 'pruned', inputs: 'erased', ports: STANDARD_PORTS };
  for (const effectOf of [() => publication({ workload: deleted }, release, rendered), nextRestart]) {
    await commitEffects(host, () => [{ workload: deleted, decide: (status) => [effectOf(status)] }]);
  }
  const runtime = filesRuntime({ dataDir: await scratchFolder('pods') });
  const means = { runtime, renderer: { render: async () => [undefined] }, deadlineMs: 60_000 };

  await createReconciler(host, means, createRestartMetrics(host), () => {})([
    { workloadId: deleted.id, failures: 0 },
  ]);

  expect((await readStatuses(postgres.db, [deleted.id])).get(deleted.id).attempt.outcome).toBe('deferred');
});

test('a lost revision is rendered again with the project settings of its own release', async () => {
  const host = { service: 'restart-worker', postgres, db: postgres.db, metrics: createMetrics() };
  const moved = { ...workload, id: 'moved', databaseId: 'moved' };
  const publish = (asOf, endpoint) => () =>
    publication(
      { workload: moved },
      { asOf, causes: [asOf], request: 0, rollout: asOf, project: { endpoint } },
      { revision: endpoint, inputs: endpoint, ports: STANDARD_PORTS },
    );
  for (const effectOf of [publish(11, 'first'), nextRestart, publish(12, 'second')]) {
    await commitEffects(host, () => [{ workload: moved, decide: (status) => [effectOf(status)] }]);
  }
  const render = async ([{ layers }]) => [
    { revision: { id: layers.project.endpoint, collector: new Secret('{}'), environment: new Map() } },
  ];
  const runtime = filesRuntime({ dataDir: await scratchFolder('pods') });
  const means = { runtime, renderer: { render }, builtin: { provision() {} }, deadlineMs: 60_000 };

  await createReconciler(host, means, createRestartMetrics(host), () => {})([
    { workloadId: moved.id, failures: 0 },
  ]);

  expect((await readStatuses(postgres.db, [moved.id])).get(moved.id).running).toBe('first');
});

test('a revision that landed after its workload was removed goes at the next look', async () => {
  const host = { service: 'restart-worker', postgres, db: postgres.db, metrics: createMetrics() };
  const removed = { ...workload, id: 'removed', databaseId: 'removed' };
  const deletion = withdrawal({ workload: removed, asOf: 13, causes: [13] }, 'deleted');
  await commitEffects(host, () => [{ workload: removed, decide: () => [deletion] }]);
  const runtime = filesRuntime({ dataDir: await scratchFolder('pods') });
  const work = createReconciler(
    host,
    { runtime, builtin: { remove() {} } },
    createRestartMetrics(host),
    () => {},
  );
  const look = () => work([{ workloadId: removed.id, failures: 0 }]);
  await look();
  const before = await readStatuses(postgres.db, [removed.id]);
  await runtime.publish(removed, { id: 'late', collector: new Secret('{}'), environment: new Map() });

  await look();

  expect(await runtime.has(removed, 'late')).toBe(false);
  expect(await readStatuses(postgres.db, [removed.id])).toEqual(before);
});

test('two workers that both see a restart fail count one failure', async () => {
  const host = { service: 'restart-worker', postgres, db: postgres.db, metrics: createMetrics() };
  const shared = { ...workload, id: 'shared', databaseId: 'shared' };
  const release = { asOf: 14, causes: [14], request: 0, rollout: 14, project: {} };
  const rendered = { revision: 'bad', inputs: 'bad', ports: STANDARD_PORTS };
  for (const effectOf of [() => publication({ workload: shared }, release, rendered), nextRestart]) {
    await commitEffects(host, () => [{ workload: shared, decide: (status) => [effectOf(status)] }]);
  }
  const looks = [() => look()];
  const runtime = {
    has: async () => true,
    apply: () => looks.pop()?.(),
    observe: async () => ({ phase: 'failed', pods: [] }),
    prune() {},
  };
  const work = createReconciler(host, { runtime }, createRestartMetrics(host), () => {});
  const look = () => work([{ workloadId: shared.id, failures: 0 }]);

  await look();

  expect(looks).toEqual([]);
  expect(await host.metrics.metrics()).toContain('outfall_attempts_total{action="start",stage="failed"} 1\n');
});
