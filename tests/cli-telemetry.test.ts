import { runApplication } from '@outfall/testkit/application';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { runPixeltableInsert } from '@outfall/testkit/pixeltable-insert';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { json, succeed } from './fixtures/cli-output.ts';
import { useOutfall } from './fixtures/outfall.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__SINK';
const HEADERS = 'OTEL_EXPORTER_OTLP_HEADERS__SINK';

/** Each check starts a process, so they are spaced out. */
const soon = (check) => vi.waitFor(check, { timeout: 40_000, interval: 750 });

describe.skipIf(!available('collector'))('through the real collector', () => {
  const outfall = useOutfall({ env: { OUTFALL_RUNTIME: 'process' } });
  const run = (...args) => succeed(outfall, args);
  const read = (...args) => json(outfall, args);

  async function send(workload, signal, body) {
    const { otlp } = await outfall.workload(workload);
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${otlp.http}/v1/${signal}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(body),
    });
    expect(response.status).toBe(200);
  }

  test('a wrong credential shows in backend test and backend status, and the right one delivers', async () => {
    const sink = await startOtlpSink({ judge: ({ headers }) => (headers['x-key'] === 'right' ? 200 : 401) });
    onTestFinished(() => sink.close());
    const db = `${await outfall.organization('orders')}:orders`;
    const add = (key) =>
      run(
        'backend',
        'add',
        db,
        'sink',
        '--provider',
        'otlp',
        '--endpoint',
        sink.url,
        '--headers',
        `x-key=${key}`,
        '--wait',
      );
    const statusOf = async () => (await run('backend', 'status', db, 'sink')).stdout;

    await add('hunter2');
    const tested = await outfall.cli(['backend', 'test', db]);
    expect(tested.status).toBe(1);
    expect(tested.stdout.match(/^SINK .* wrong_credential /gm)).toHaveLength(3);
    expect(await read('backend', 'test', db, '--set', `${HEADERS}=x-key=right`)).toMatchObject({ ok: true });
    const form = ['--provider', 'otlp', '--endpoint', sink.url, '--headers', 'x-key=right'];
    expect(await read('backend', 'test', db, ...form)).toMatchObject({ backend: 'OTLP', ok: true });

    await runApplication((await outfall.pod(db)).env, { logs: 3 });
    await soon(async () => expect(await statusOf()).toMatch(/SINK +logs +0 +3 +0 B +dropped.*401/));
    expect(await statusOf()).toMatch(/SINK +metrics +0 +0 +0 B +nothing to send yet/);

    expect((await add('right')).stderr).toContain('This replaces the SINK');
    await runApplication((await outfall.pod(db)).env, { logs: 2 });
    await soon(async () => expect(await statusOf()).toMatch(/SINK +logs +2 +0 +0 B +ok/));
    expect((await run('history', db)).stdout).toContain(`${ENDPOINT}=${sink.url}`);
  });

  test('backend status tells a signal that has no endpoint from one that has had nothing to send', async () => {
    const sink = await startOtlpSink();
    onTestFinished(() => sink.close());
    const db = `${await outfall.organization('orders')}:orders`;
    await outfall.save(db, { OTEL_EXPORTER_OTLP_LOGS_ENDPOINT__SINK: `${sink.url}/v1/logs` });
    await outfall.settled();

    const { stdout } = await run('backend', 'status', db);

    expect(stdout).toMatch(/SINK +metrics .* no endpoint for this signal/);
    expect(stdout).toMatch(/SINK +logs .* nothing to send yet/);
    expect(stdout).toMatch(/CLOUDWATCH +metrics .* nothing to send yet/);
  });

  test("a workload's spans and logs are read back exactly, and inertly", async () => {
    const db = `${await outfall.organization('orders', 'orders/web')}:orders`;
    const hostile = '\x1b]0;title\x07\x9b2J\u202e';
    const traceId = 'ab'.repeat(16);
    const start = BigInt(Date.now() - 5000) * 1_000_000n + 123_457n;
    const span = (id, parent, name, from, to, status) => ({
      traceId,
      spanId: id.repeat(16),
      parentSpanId: parent.repeat(16),
      name,
      startTimeUnixNano: `${start + from}`,
      endTimeUnixNano: `${start + to}`,
      status,
    });
    const spans = [
      span('3', '2', 'query', 1500n, 1501n, { code: 2, message: hostile }),
      span('4', '1', 'reply', 2_000_000n, 3_000_000n),
      span('2', '1', 'load', 1000n, 1_000_001n),
      span('1', '', 'GET /orders', 0n, 1_200_000_001n),
    ];
    const logRecords = ['first', `second${hostile}\nforged`].map((stringValue, index) => ({
      timeUnixNano: `${start + BigInt(index)}`,
      severityText: 'WARN',
      body: { stringValue },
    }));
    await send(`${db}/web`, 'traces', { resourceSpans: [{ scopeSpans: [{ spans }] }] });
    await send(`${db}/web`, 'logs', { resourceLogs: [{ scopeLogs: [{ logRecords }] }] });
    await soon(async () => expect(await read('service', 'spans', `${db}/web`)).toHaveLength(4));

    const inert = '\\u001b]0;title\\u0007\\u009b2J\\u202e';
    const [heading, ...tree] = (await run('service', 'spans', `${db}/web`, '--trace', traceId)).stdout.split(
      '\n',
    );
    expect(heading).toMatch(/123457Z$/);
    expect(tree).toEqual([
      'GET /orders  1.200000001s  +0ns',
      '├─ load      999.001µs     +1µs',
      `│  └─ query  1ns           +1.5µs  ERROR ${inert}`,
      '└─ reply     1ms           +2ms',
      '',
    ]);

    const logs = await run('service', 'logs', `${db}/web`, '--tail', '1', '--since', '2d');
    expect(logs.stdout.replace(/^\S+123458Z /, '')).toBe(`WARN  second${inert}\n    forged\n`);
    expect(logs.stderr).toContain('keeps 1 day');
    const { stdout } = await run('service', 'logs', `${db}/web`, '--json');
    expect(stdout).toContain(inert);
    expect(JSON.parse(stdout)[1]).toMatchObject({
      body: `second${hostile}\nforged`,
      timeUnixNano: `${start + 1n}`,
    });
    expect(await read('db', 'logs', db)).toEqual([]);
  });

  test.skipIf(!available('pixeltable'))(
    'a Pixeltable insert is read back by db spans',
    { timeout: 120_000 },
    async () => {
      const org = await outfall.organization('orders');
      const db = `${org}:orders`;
      await run('secret', 'set', db, 'OTEL_TRACES_SAMPLER_ARG__CLOUDWATCH=1', '--wait');
      await runPixeltableInsert((await outfall.pod(db)).env, 7);

      const insert = await soon(async () => {
        const found = (await read('db', 'spans', db, '--tail', '1000')).find(
          ({ name }) => name === 'pixeltable.insert',
        );
        expect(found).toBeDefined();
        return found;
      });
      expect(insert).toMatchObject({
        attributes: { 'pxt.num_rows': 7 },
        resource: { 'pxt.org': org.slice('pxt://'.length), 'pxt.db': 'orders' },
      });
      expect((await run('db', 'spans', db, '--trace', insert.traceId)).stdout).toMatch(
        /^pixeltable\.insert .*\n[├└]─ /m,
      );
      expect(await read('db', 'logs', db)).not.toEqual([]);
    },
  );
});
