import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile, readlink } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { logRecord, send, span } from '@outfall/testkit/otlp-requests';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { database, isAlive, PATIENTLY, running, TestMachine } from './fixtures/machine.ts';

const orders = database('orders');
const currentOf = (machine) => readlink(join(machine.dataDir, 'pods/acme/orders/database/current'));
const urlOf = async (runtime, workload = orders) =>
  `http://127.0.0.1:${(await runtime.ports(workload)).http}`;

async function sink(options?) {
  const sink = await startOtlpSink(options);
  onTestFinished(() => sink.close());
  return sink;
}

async function runningOrders(keys = {}, maxCollectors?) {
  const machine = await TestMachine.create();
  const runtime = await machine.supervise(maxCollectors);
  const revision = await machine.publish(orders, keys);
  await runtime.apply(orders, running(1, revision));
  await runtime.reaches(orders, 'done');
  return { machine, runtime, revision };
}

async function serverProcess(machine) {
  const main = fileURLToPath(new URL('fixtures/supervisor-main.ts', import.meta.url));
  const server = spawn(process.execPath, [main, machine.dataDir, machine.collector]);
  onTestFinished(() => void server.kill('SIGKILL'));
  await expect.poll(() => machine.runtime().deliveries(orders), PATIENTLY).toMatchObject([{ known: true }]);
  return server;
}

test('ports are stable and never shared, whoever allocates them', async () => {
  const machine = await TestMachine.create({ installed: false });
  const workloads = Array.from({ length: 150 }, (_, n) => database(`db${n}`));
  const allocate = () => Promise.all(workloads.map(machine.runtime().ports));

  const [first, second] = await Promise.all([allocate(), allocate()]);

  expect(second).toEqual(first);
  expect(await allocate()).toEqual(first);
  const ports = first.flatMap(Object.values);
  expect(new Set(ports).size).toBe(600);
  expect(Math.max(...ports)).toBeLessThan(32_768);
  expect(await readdir(join(machine.dataDir, 'ports'))).toHaveLength(150);
});

test('a second supervisor is refused until the first has stopped', async () => {
  const machine = await TestMachine.create({ installed: false });
  const first = await machine.supervise();

  await expect(machine.supervise()).rejects.toThrow('Another Outfall process runs the collectors');
  await first.stop();
  await machine.supervise();
});

describe.skipIf(!available('collector'))('with the real collector', () => {
  test('a new revision takes over on the same ports, after the old has flushed', async () => {
    const [before, after] = [await sink(), await sink()];
    const { machine, runtime } = await runningOrders({ OTEL_EXPORTER_OTLP_ENDPOINT: before.url });
    const url = await urlOf(runtime);
    await send(url, 'traces', [span({ error: 'held by the sampler' })]);

    const next = await machine.publish(orders, { OTEL_EXPORTER_OTLP_ENDPOINT: after.url });
    await runtime.apply(orders, running(2, next));
    expect((await runtime.reaches(orders, 'done')).pods).toMatchObject([{ revision: next, ready: true }]);
    await send(url, 'logs', [logRecord('hello')]);

    await expect.poll(() => after.logs, PATIENTLY).toHaveLength(1);
    expect([before.spans.length, before.logs.length]).toEqual([1, 0]);
    expect(await currentOf(machine)).toContain(next);
  });

  test('only a new request or revision restarts, and never a stale intent', async () => {
    const { machine, runtime, revision } = await runningOrders();

    await runtime.apply(orders, running(3, revision));
    await runtime.apply(orders, { attempt: 2, state: 'stopped' });
    await runtime.reaches(orders, 'done');
    expect(machine.pids().map(isAlive)).toEqual([true]);

    await runtime.apply(orders, running(4, revision, 9));
    await runtime.reaches(orders, 'done');
    expect(machine.pids().map(isAlive)).toEqual([false, true]);
  });

  test('a config that the collector refuses changes nothing, and its cause quotes no credential', async () => {
    const keys = { OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO: (await sink()).url };
    const { machine, runtime, revision } = await runningOrders(keys);
    const bad = await machine.publish(orders, keys, (config) => config.replace('"gzip"', '"hunter2"'));

    await runtime.apply(orders, running(2, bad));
    const failure = await runtime.reaches(orders, 'failed');
    expect(failure.detail).toMatch(/refused the new config.*TEMPO/);
    expect(failure.pods).toMatchObject([{ revision, ready: true }]);
    expect(JSON.stringify([failure, machine.log.lines])).not.toContain('hunter2');
    expect(await currentOf(machine)).toContain(revision);

    await runtime.apply(orders, running(3, revision));
    await runtime.reaches(orders, 'done');
    expect(machine.pids().map(isAlive)).toEqual([true]);
  });

  test('a config that validates but cannot start fails, and going back works', async () => {
    const keys = { OTEL_EXPORTER_OTLP_ENDPOINT: 'https://127.0.0.1:1' };
    const { machine, runtime, revision } = await runningOrders();
    const bad = await machine.publish(orders, keys, (config) =>
      config.replace('"tls":{}', '"tls":{"cert_pem":"x","key_pem":"hunter2"}'),
    );

    await runtime.apply(orders, running(2, bad));
    expect((await runtime.reaches(orders, 'failed')).detail).toMatch(/could not start.*certificate or key/);

    await runtime.apply(orders, running(3, revision));
    expect((await runtime.reaches(orders, 'done')).pods).toMatchObject([{ revision, ready: true }]);
  });

  test('a stranger on a port is a failure, however healthy it looks, until it leaves', async () => {
    const machine = await TestMachine.create();
    const runtime = await machine.supervise();
    const revision = await machine.publish(orders);
    const { health } = await runtime.ports(orders);
    const stranger = createServer((_, response) => response.end()).listen(health, '127.0.0.1');
    await once(stranger, 'listening');

    await runtime.apply(orders, running(1, revision));
    expect((await runtime.reaches(orders, 'failed')).detail).toContain(`port ${health}`);

    stranger.close();
    await runtime.reaches(orders, 'done');
  });

  test('a crashed collector comes back, and one that keeps crashing is a failure', async () => {
    const { machine, runtime } = await runningOrders();

    for (const phase of ['progressing', 'progressing', 'failed'] as const) {
      process.kill(machine.pids().at(-1), 'SIGKILL');
      expect((await runtime.reaches(orders, phase)).detail).toContain('SIGKILL');
      await runtime.reaches(orders, 'done');
    }
    expect(machine.pids().map(isAlive)).toEqual([false, false, false, true]);
  });

  test('a collector that will not stop is killed', async () => {
    const { machine, runtime } = await runningOrders();
    process.kill(machine.pids()[0], 'SIGSTOP');

    await runtime.apply(orders, { attempt: 2, state: 'stopped' });

    expect((await runtime.reaches(orders, 'done')).pods).toEqual([]);
    expect(machine.pids().map(isAlive)).toEqual([false]);
    await expect(currentOf(machine)).rejects.toThrow('ENOENT');
  });

  test("a collector gets AWS's and the proxy's variables, and none of Outfall's", async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('OUTFALL_MASTER_KEY', 'hunter2');
    vi.stubEnv('PGPASSWORD', 'hunter2');
    vi.stubEnv('AWS_ROLE_ARN', 'role');
    vi.stubEnv('no_proxy', 'localhost');
    const { machine } = await runningOrders();

    const env = await readFile(join(machine.folder, 'env'), 'utf8');
    expect(env.includes('hunter2')).toBe(false);
    for (const line of ['AWS_ROLE_ARN=role', 'no_proxy=localhost', 'GOMEMLIMIT='])
      expect(env.includes(line)).toBe(true);
  });

  test('a workload over the cap fails, also after a server restart, and starts when a slot frees', async () => {
    const { machine, runtime } = await runningOrders({}, 1);
    const late = database('aaa');
    await runtime.apply(late, running(1, await machine.publish(late)));
    expect((await runtime.reaches(late, 'failed')).detail).toContain('OUTFALL_MAX_COLLECTORS');

    await runtime.stop();
    const next = await machine.supervise(1);
    await next.reaches(orders, 'done');
    await next.reaches(late, 'failed');

    await next.remove(orders);
    await next.reaches(late, 'done');
  });

  test('without a collector it waits and says so, then carries on', async () => {
    const machine = await TestMachine.create({ installed: false });
    const runtime = await machine.supervise();
    await runtime.apply(orders, running(1, await machine.publish(orders)));

    await runtime.reaches(orders, 'waiting');
    expect(runtime.notice()).toContain('OUTFALL_COLLECTOR');

    await machine.install();
    await runtime.reaches(orders, 'done');
    expect(runtime.notice()).toBeUndefined();
  });

  test('a server restart brings back the current revision, even under an intent that failed', async () => {
    const { machine, runtime, revision } = await runningOrders();
    await runtime.apply(orders, running(2, await machine.publish(orders, {}, () => '{}')));
    await runtime.reaches(orders, 'failed');

    await runtime.stop();
    expect(machine.pids().map(isAlive)).toEqual([false]);

    const next = await machine.supervise();
    expect((await next.reaches(orders, 'failed')).pods).toMatchObject([{ revision, ready: true }]);
  });

  test("a killed server's collector flushes and ends by itself", async () => {
    const backend = await sink();
    const machine = await TestMachine.create();
    const revision = await machine.publish(orders, { OTEL_EXPORTER_OTLP_ENDPOINT: backend.url });
    await machine.runtime().apply(orders, running(1, revision));
    const server = await serverProcess(machine);
    await send(await urlOf(machine.runtime()), 'traces', [span({ error: 'held by the sampler' })]);

    server.kill('SIGKILL');

    await expect.poll(() => machine.pids().map(isAlive), PATIENTLY).toEqual([false]);
    expect(backend.spans).toHaveLength(1);
  });

  test("the next server waits out a killed server's hung collector, and reports no failure", async () => {
    const machine = await TestMachine.create();
    await machine.runtime().apply(orders, running(1, await machine.publish(orders)));
    const server = await serverProcess(machine);
    process.kill(machine.pids()[0], 'SIGSTOP');

    server.kill('SIGKILL');
    await once(server, 'exit');
    const next = await machine.supervise();

    await next.reaches(orders, 'done');
    expect(machine.pids().map(isAlive)).toEqual([false, true]);
    expect(machine.log.lines.map(({ msg }) => msg)).toEqual([
      'The collector that ran before is still flushing.',
    ]);
  });

  test('a removal ends the collector and leaves nothing, but spares a namesake', async () => {
    const { machine, runtime, revision } = await runningOrders();
    const namesake = database('orders', 'orders2');
    const own = await machine.publish(namesake);
    await runtime.apply(namesake, running(1, own));
    await runtime.reaches(namesake, 'done');

    await runtime.remove(orders);
    await runtime.apply(orders, running(2, revision));
    expect(machine.pids().map(isAlive)).toEqual([false, true]);
    expect(await currentOf(machine)).toContain(own);

    await runtime.remove(namesake);
    await runtime.stop();
    expect((await readdir(machine.dataDir, { recursive: true })).sort()).toEqual(['ports', 'supervisor']);
  });
});
