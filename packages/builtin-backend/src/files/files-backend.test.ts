import {
  appendFile,
  mkdtemp,
  open,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  utimes,
  writeFile,
} from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { STORED_TIME_KEY } from '@outfall/collector-config';
import { startCollector } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { keyValues, logRecord, send, span, unixNano } from '@outfall/testkit/otlp-requests';
import { available } from '@outfall/testkit/parts';
import * as fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { type BuiltinBackend, builtinBackend, logRecordSchema, spanSchema } from '../index.ts';
import { linesFromEnd } from './lines-from-end.ts';

const DAY_MS = 86_400_000;
const ALL = { since: new Date(0), tail: 200 };
const PATIENTLY = { timeout: 20_000 };
const orders = collectorInputs({}).workload;
const api = { ...orders, id: 'workload-2', service: 'api' };

let dataDir: string;
let backend: BuiltinBackend;
const pathOf = (name, workload = orders) => join(backend.target(workload).directory, name);
const bodies = async (query = {}, workload = orders) =>
  (await backend.logs(workload, { ...ALL, ...query })).map(({ body }) => body);
const inDays = (days) => new Date(Date.now() + days * DAY_MS);

/** A batch of log records, each with its time in milliseconds as its body. */
function line(timesMs, extra = {}, storedMs = undefined) {
  const logRecords = timesMs.map((ms) => ({
    ...logRecord(String(ms)),
    timeUnixNano: unixNano(ms),
    ...extra,
  }));
  const resource = storedMs && { attributes: [{ key: STORED_TIME_KEY, value: { intValue: `${storedMs}` } }] };
  return `${JSON.stringify({ resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] })}\n`;
}

async function store(name, text, at = new Date()) {
  await appendFile(pathOf(name), text);
  await utimes(pathOf(name), at, at);
}

beforeEach(async () => {
  dataDir = await mkdtemp(join(tmpdir(), 'outfall-telemetry-'));
  backend = builtinBackend({ kind: 'files', dataDir });
  await backend.provision(orders, 'community');
  await backend.provision(api, 'community');
});
afterEach(() => rm(dataDir, { recursive: true }));

describe.skipIf(!available('collector'))('with the real collector', () => {
  async function collector(edit = {}) {
    const inputs = collectorInputs(
      { OTEL_TRACES_SAMPLER_ARG: '1' },
      { builtin: backend.target(orders), ...edit },
    );
    const started = await startCollector(inputs);
    onTestFinished(() => started.crash());
    return started;
  }

  test('spans and logs come back exactly, for their own workload only', async () => {
    const { url } = await collector();
    const ids = { traceId: 'ab'.repeat(16), spanId: 'cd'.repeat(8) };
    const attributes = [
      ...keyValues({ rows: 3, list: ['é\n', { a: 0 }] }),
      { key: 'big', value: { intValue: '9007199254740993' } },
      { key: 'no', value: { boolValue: false } },
    ];
    const times = { startTimeUnixNano: '1799000000000000001', endTimeUnixNano: '1799000000000000004' };
    const events = [{ name: 'exception', timeUnixNano: '1799000000000000003' }];
    await send(url, 'traces', [
      { ...span({ ...ids, error: 'boom', attributes, events }), ...times, kind: 2 },
      span(),
    ]);
    await send(url, 'logs', [
      { ...logRecord({ a: 1 }), ...ids, severityNumber: 17 },
      { body: { stringValue: 'timeless' } },
    ]);

    const query = { ...ALL, trace: ids.traceId };
    await expect.poll(() => backend.spans(orders, ALL), PATIENTLY).toHaveLength(2);
    await expect.poll(() => bodies({ since: inDays(-1) }), PATIENTLY).toEqual(['{"a":1}', 'timeless']);
    expect(spanSchema.array().parse(await backend.spans(orders, query))).toMatchObject([
      {
        ...ids,
        ...times,
        parentSpanId: null,
        kind: 'SERVER',
        durationNano: '3',
        status: { code: 'ERROR', message: 'boom' },
        attributes: { rows: 3, list: ['é\n', { a: 0 }], big: '9007199254740993', no: false },
        events,
        scope: 'pixeltable',
        resource: { 'pxt.db': 'orders' },
      },
    ]);
    expect(logRecordSchema.array().parse(await backend.logs(orders, query))).toMatchObject([
      { ...ids, severity: 'ERROR' },
    ]);
    expect(await backend.spans(api, ALL)).toEqual([]);
  });

  test('a backfill hides no newer record that was stored before it', async () => {
    const pod = await collector();
    const earlier = { ...logRecord('backfill'), timeUnixNano: unixNano(Date.now() - 600_000) };
    // Escaped, each of these takes 1.2 MB of the file.
    const large = { ...earlier, attributes: keyValues({ text: '\x01'.repeat(200_000) }) };

    await send(pod.url, 'logs', [logRecord('newest')]);
    await expect.poll(bodies, PATIENTLY).toEqual(['newest']);
    await send(pod.url, 'logs', [large, large, ...Array(198).fill(earlier), earlier]);
    await pod.stop();

    const [{ body, resource }] = await backend.logs(orders, { ...ALL, tail: 1 });
    expect(body).toBe('newest');
    expect(resource).not.toHaveProperty([STORED_TIME_KEY]);
  });

  test('expiry erases from the file that a running collector holds open, and it goes on', async () => {
    const { url } = await collector();
    async function log(body, expected) {
      await send(url, 'logs', [logRecord(body)]);
      await expect.poll(bodies, PATIENTLY).toEqual(expected);
    }
    await log('first', ['first']);
    await utimes(pathOf('logs.jsonl'), inDays(-0.9), inDays(-0.9));
    await backend.expire(new Date());
    await log('second', ['first', 'second']);

    await backend.expire(inDays(0.2));
    expect(await readFile(pathOf('logs.jsonl'), 'utf8')).not.toContain('first');
    await log('third', ['second', 'third']);

    await backend.expire(inDays(1.1));
    expect((await stat(pathOf('logs.jsonl'))).size).toBe(0);
    await log('fourth', ['fourth']);
  });

  test("a read goes on into the collector's rotated files", async () => {
    await writeFile(pathOf('logs.jsonl'), line([1]) + '\n'.padStart(32 * 1024 * 1024 - 200));
    const { url } = await collector();

    await send(url, 'logs', [logRecord('after')]);

    await expect.poll(bodies, PATIENTLY).toEqual(['1', 'after']);
    expect(await readdir(pathOf(''))).toContainEqual(expect.stringMatching(/^logs-.*\.jsonl$/));
  });
});

describe('reading', () => {
  test('gives the newest in the window, oldest first, however they were batched and rotated', async () => {
    const batches = fc.array(fc.array(fc.integer({ min: 1, max: 99 })));
    await fc.assert(
      fc.property(
        fc.tuple(batches, batches),
        fc.integer({ min: 1, max: 30 }),
        fc.nat(99),
        async (files, tail, since) => {
          const [rotated, live] = files.map((file) => file.map((batch) => line(batch)).join(''));
          await writeFile(pathOf('logs-2026-01-01T00-00-00.000-size.jsonl'), rotated);
          await writeFile(pathOf('logs.jsonl'), live);

          const inWindow = files.flat(2).filter((ms) => ms >= since);
          const expected = inWindow.sort((a, b) => a - b).slice(-tail);
          expect(await bodies({ tail, since: new Date(since) })).toEqual(expected.map(String));
        },
      ),
      { seed: 1, numRuns: 60 },
    );
  });

  test('keeps records of the same time in the order they came', async () => {
    await store(
      'logs.jsonl',
      ['a', 'b', 'c'].map((text) => line([1], { body: { stringValue: text } })).join(''),
    );

    expect(await bodies({ tail: 2 })).toEqual(['b', 'c']);
  });

  test('the newest 200 takes a small part of a large store', async () => {
    const startMs = Date.now() - 600_000;
    const batch = (n) => {
      const timesMs = Array.from({ length: 1_000 }, (_, i) => startMs + n * 1_000 + i + 1);
      return line(timesMs, {}, timesMs.at(-1) + 5_000);
    };
    await store('logs.jsonl', Array.from({ length: 300 }, (_, n) => batch(n)).join(''));
    const file = await open(pathOf('logs.jsonl'));
    const read = vi.spyOn(Object.getPrototypeOf(file), 'read');
    onTestFinished(() => read.mockRestore());
    await file.close();

    const newest = await bodies();

    expect([newest.length, newest[0], newest.at(-1)]).toEqual([
      200,
      `${startMs + 299_801}`,
      `${startMs + 300_000}`,
    ]);
    const readBytes = read.mock.calls.reduce((sum, [buffer]) => sum + buffer.length, 0);
    expect(readBytes).toBeGreaterThan(0);
    expect(readBytes).toBeLessThan((await stat(pathOf('logs.jsonl'))).size / 8);
  });

  test('a torn line costs only itself, also once a new collector has written on', async () => {
    await store('logs.jsonl', line([1]) + line([2]).slice(0, 60));
    expect(await bodies()).toEqual(['1']);

    await store('logs.jsonl', line([3]));
    expect(await bodies()).toEqual(['1', '3']);
  });

  test('a huge line, or a very deep value, hides nothing else', async () => {
    const huge = line([2], { body: { stringValue: 'x'.repeat(34 * 1024 * 1024) } });
    const nested = `${'{"arrayValue":{"values":['.repeat(5_000)}{}${']}}'.repeat(5_000)}`;
    await store(
      'logs.jsonl',
      line([1]) + huge + line([3], { body: 0 }).replace('"body":0', `"body":${nested}`) + line([4]),
    );

    expect(await bodies()).toEqual(['1', expect.stringContaining('nested too deeply'), '4']);
  });

  test('lines come out whole wherever the chunks end', async () => {
    const lengths = fc.array(fc.oneof(fc.nat(3), fc.integer({ min: 262_140, max: 262_146 })), {
      maxLength: 5,
    });
    await fc.assert(
      fc.property(lengths, async (sizes) => {
        const text = sizes.map((size, n) => String(n).repeat(size)).join('\n');
        await writeFile(pathOf('lines'), text);
        const file = await open(pathOf('lines'));
        const lines = [];
        for await (const each of linesFromEnd(file, text.length, 1e6)) lines.unshift(String(each));
        await file.close();

        expect(lines).toEqual(text.split('\n').filter(Boolean));
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

describe('retention', () => {
  test("follows the plan, and a stopped workload's files leave the disk", async () => {
    await store('logs-2026-01-01T00-00-00.000-size.jsonl', line([1]), inDays(-8));
    await store('logs.jsonl', line([2]), inDays(-2));
    await store('metrics.jsonl', '{}\n', inDays(-2));

    await backend.provision(orders, 'pro');
    await backend.expire(new Date());
    expect(await bodies()).toEqual(['2']);
    expect(await readdir(pathOf(''))).not.toContainEqual(expect.stringMatching(/^logs-/));

    await backend.provision(orders, 'community');
    await backend.expire(new Date());
    for (const name of ['logs.jsonl', 'metrics.jsonl']) expect((await stat(pathOf(name))).size).toBe(0);
  });

  test('goes by arrival, through a rotation, whatever time a record claims', async () => {
    const nextYear = inDays(365).getTime();
    await store('logs.jsonl', line([nextYear]), inDays(-0.8));
    await backend.expire(new Date());
    await store('logs.jsonl', line([1]));
    await rename(pathOf('logs.jsonl'), pathOf('logs-2026-01-01T00-00-00.000-size.jsonl'));
    await store('logs.jsonl', line([2]));

    await backend.expire(inDays(0.5));
    await backend.expire(inDays(0.6));

    expect(await bodies()).toEqual(['1', '2']);
  });
});

test("a service takes its own telemetry with it, and a database everyone's", async () => {
  await store('logs.jsonl', line([1]));
  await writeFile(pathOf('logs.jsonl', api), line([2]));

  await backend.remove(api);
  expect([await bodies(), await bodies({}, api)]).toEqual([['1'], []]);

  await backend.provision(api, 'community');
  await backend.remove(orders);
  expect(await readdir(join(dataDir, 'telemetry'))).toEqual([]);
});
