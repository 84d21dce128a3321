import { writeFileSync } from 'node:fs';
import { mkdtemp, readFile, readlink, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Secret } from '@outfall/domain';
import { expect, onTestFinished, test } from 'vitest';
import { filesRuntime } from '../files-runtime.ts';
import { deleteAliasesExcept, dropCurrent, switchCurrent } from './current-link.ts';
import { closeGatesBefore, whileNewest } from './fence.ts';
import { storeIntent } from './stored-intent.ts';
import { workloadFolder } from './workload-folder.ts';

const workload = { id: 'a1', organization: 'acme', database: 'orders' };
const running = (attempt, revision) => ({ attempt, state: 'running', revision, request: 0 });

test.each([
  ['switch', running(1, 'old'), (folder, gate) => switchCurrent(folder, running(1, 'old'), gate)],
  ['stop', { attempt: 1, state: 'stopped' }, dropCurrent],
  [
    'prune of aliases',
    { attempt: 1, state: 'stopped' },
    (folder, gate) => deleteAliasesExcept(folder, ['request-0'], [], gate),
  ],
])('a worker that wakes in the middle of a %s leaves a newer restart alone', async (_, intent, change) => {
  const dataDir = await mkdtemp(join(tmpdir(), 'outfall-fence-'));
  onTestFinished(() => rm(dataDir, { recursive: true }));
  const [other, folder] = [filesRuntime({ dataDir }), workloadFolder(dataDir, workload)];
  for (const id of ['old', 'new'])
    await other.publish(workload, { id, collector: new Secret('{}'), environment: new Map() });
  await storeIntent(folder, intent);

  const stands = await whileNewest(folder, intent, async (gate) => {
    await other.apply(workload, running(2, 'new'));
    await change(folder, gate);
  });

  expect([stands, await readlink(join(folder.home, 'current'))]).toEqual([
    false,
    'workload-a1/request-0/new',
  ]);
  expect(await readFile(join(folder.home, 'current', 'env.json'), 'utf8')).toBe('{}');
});

test('a worker that wakes in the middle of a prune leaves the revision of a newer restart alone', async () => {
  const dataDir = await mkdtemp(join(tmpdir(), 'outfall-fence-'));
  onTestFinished(() => rm(dataDir, { recursive: true }));
  const [runtime, folder] = [filesRuntime({ dataDir }), workloadFolder(dataDir, workload)];
  for (const id of ['old', 'new'])
    await runtime.publish(workload, { id, collector: new Secret('{}'), environment: new Map() });
  await runtime.apply(workload, running(1, 'old'));
  // It is asked when the prune has read the intent, and is about to delete.
  const keep = {
    *[Symbol.iterator]() {
      writeFileSync(join(folder.path, 'intent-2.json'), JSON.stringify(running(2, 'new')));
      void closeGatesBefore(folder, 2);
      yield 'old';
    },
  };

  await runtime.prune(workload, keep);

  expect(await runtime.has(workload, 'new')).toBe(true);
});
