import { mkdtemp, readdir, readFile, readlink, rm, stat, truncate } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { Secret } from '@outfall/domain';
import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { filesRuntime } from './files-runtime.ts';
import type { Runtime } from './runtime.ts';

const orders = {
  id: 'a1',
  organizationId: 'o1',
  organization: 'acme',
  databaseId: 'd1',
  database: 'orders',
  namespace: 'acme',
};
const namesake = { ...orders, id: 'b2', databaseId: 'd2' };
const [A, B, C] = ['a', 'b', 'c'].map((digit) => digit.repeat(16));
const revision = (id) => ({
  id,
  collector: new Secret(JSON.stringify({ id })),
  environment: new Map([['ID', new Secret(id)]]),
});
const running = (attempt, revision, request = 0) => ({ attempt, state: 'running', revision, request });

let dataDir: string;
let runtime: Runtime;
let current: string;
const currentJson = async (name) => JSON.parse(await readFile(join(current, name), 'utf8'));
const everything = () => readdir(dataDir, { recursive: true });

beforeEach(async () => {
  dataDir = await mkdtemp(join(tmpdir(), 'outfall-files-'));
  runtime = filesRuntime({ dataDir });
  current = join(dataDir, 'pods/acme/orders/database/current');
  for (const id of [A, B, C]) await runtime.publish(orders, revision(id));
});
afterEach(() => rm(dataDir, { recursive: true }));

test('config and environment switch together, by a relative link, and only when applied', async () => {
  await expect(readlink(current)).rejects.toThrow('ENOENT');

  await runtime.apply(orders, running(1, A));
  await runtime.apply(orders, running(2, B));

  expect([await currentJson('collector.json'), await currentJson('env.json')]).toEqual([
    { id: B },
    { ID: B },
  ]);
  expect(isAbsolute(await readlink(current))).toBe(false);
  expect(await runtime.observe(orders)).toMatchObject({
    intent: running(2, B),
    phase: 'done',
    pods: [{ revision: B, ready: true }],
  });
});

test('a service has a folder of its own, and any key is kept as it is', async () => {
  const api = { ...orders, id: 'c3', service: 'api' };
  await runtime.publish(api, { ...revision(A), environment: new Map([['__proto__', new Secret('é\n"')]]) });
  await runtime.apply(api, running(1, A));

  const text = await readFile(join(dataDir, 'pods/acme/orders/services/api/current/env.json'), 'utf8');
  expect(Object.entries(JSON.parse(text))).toEqual([['__proto__', 'é\n"']]);
});

test('nobody else can read anything', async () => {
  await runtime.apply(orders, running(1, A));

  for (const path of await everything()) expect((await stat(join(dataDir, path))).mode & 0o077).toBe(0);
});

test('the link changes for a restart that keeps the revision, and not for a repeated intent', async () => {
  await runtime.apply(orders, running(1, A, 5));
  const before = await readlink(current);

  await runtime.apply(orders, running(2, A, 5));
  expect(await readlink(current)).toBe(before);

  await runtime.apply(orders, running(3, A, 9));
  expect(await readlink(current)).not.toBe(before);
  expect(await currentJson('env.json')).toEqual({ ID: A });
});

test('a stopped workload has no link', async () => {
  await runtime.apply(orders, running(1, A));
  await runtime.apply(orders, { attempt: 2, state: 'stopped' });

  await expect(readlink(current)).rejects.toThrow('ENOENT');
  expect(await runtime.observe(orders)).toMatchObject({ phase: 'done', pods: [] });
});

test('the highest attempt wins among workers that share nothing but the folder', async () => {
  let base = 0;
  await fc.assert(
    fc.property(fc.shuffledSubarray([0, 1, 2], { minLength: 3 }), async (order) => {
      base += 3;
      const intents = order.map((n) => running(base + n, [A, B, C][(base / 3 + n) % 3], base + n));
      await Promise.all(intents.map((intent) => filesRuntime({ dataDir }).apply(orders, intent)));

      expect(await currentJson('env.json')).toEqual({ ID: intents[order.indexOf(2)].revision });
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a switch that a crash cut short is finished', async () => {
  await runtime.apply(orders, running(1, A));
  await rm(current);

  expect(await filesRuntime({ dataDir }).observe(orders)).toMatchObject({ phase: 'done' });
  expect(await currentJson('env.json')).toEqual({ ID: A });
});

test('a revision torn by a power cut is never run, and publishing mends it', async () => {
  await runtime.apply(orders, running(1, A));
  await truncate(join(current, '../workload-a1/revisions', B, 'env.json'));

  await runtime.apply(orders, running(2, B));
  expect(await runtime.has(orders, B)).toBe(false);
  expect(await runtime.observe(orders)).toMatchObject({ phase: 'failed', pods: [{ revision: A }] });

  await runtime.publish(orders, revision(B));
  expect(await runtime.observe(orders)).toMatchObject({ phase: 'done', pods: [{ revision: B }] });
});

test('publishing again, even at the same time, leaves one copy', async () => {
  const before = await everything();
  await Promise.all([1, 2, 3].map(() => runtime.publish(orders, revision(A))));

  expect(await everything()).toEqual(before);
});

test('pruning keeps what is named and what runs', async () => {
  await runtime.apply(orders, running(1, C, 1));
  await runtime.apply(orders, running(2, A, 2));
  await runtime.prune(orders, [B]);

  expect(await Promise.all([A, B, C].map((id) => runtime.has(orders, id)))).toEqual([true, true, false]);
  expect(await currentJson('env.json')).toEqual({ ID: A });
});

test('nothing is left after a removal, even with a late intent', async () => {
  await runtime.apply(orders, running(1, A));
  await runtime.remove(orders);
  await runtime.remove(orders);
  await runtime.apply(orders, running(2, A));

  expect(await everything()).toEqual([]);
});

test('nothing is left after a removal during which another worker looked', async () => {
  await runtime.apply(orders, running(1, A));

  await Promise.all([runtime.remove(orders), filesRuntime({ dataDir }).observe(orders)]);

  expect(await everything()).toEqual([]);
});

test('a namesake inherits nothing, and is safe from late calls for its predecessor', async () => {
  await runtime.apply(orders, running(7, A));
  await runtime.publish(namesake, revision(B));
  expect(await runtime.has(namesake, A)).toBe(false);
  await runtime.apply(namesake, running(1, B));

  await runtime.apply(orders, running(8, C));
  expect(await runtime.observe(orders)).toMatchObject({
    phase: 'idle',
    detail: expect.stringContaining('same name'),
  });
  await runtime.remove(orders);
  await runtime.apply(orders, { attempt: 9, state: 'stopped' });

  expect(await currentJson('env.json')).toEqual({ ID: B });
  expect((await everything()).filter((path) => path.includes('workload-a1'))).toEqual([]);
});
