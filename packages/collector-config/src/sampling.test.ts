import { setTimeout as sleep } from 'node:timers/promises';
import { runApplication } from '@outfall/testkit/application';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { newSpanId, newTraceId, send, span } from '@outfall/testkit/otlp-requests';
import type { OtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { describe } from 'vitest';
import { test, times, until } from './fixtures/pod.ts';

/** Sampled, and known to have a remote parent. */
const REMOTE = 0x301;

/** Each sink is a backend with its ratio. */
function atRatios(...backends: [OtlpSink, number][]) {
  const keys = backends.flatMap(([{ url }, ratio], index) => [
    [`OTEL_EXPORTER_OTLP_ENDPOINT__B${index}`, url],
    [`OTEL_TRACES_SAMPLER_ARG__B${index}`, `${ratio}`],
  ]);
  return collectorInputs(Object.fromEntries(keys));
}

function namesOf({ spans }: OtlpSink, traceId: string) {
  return spans
    .filter((span) => span.traceId === traceId)
    .map(({ name }) => name)
    .sort();
}

function tracesOf({ spans }: OtlpSink) {
  return new Set(spans.map(({ traceId }) => traceId));
}

function sumOf(metrics: string, pattern: RegExp) {
  return metrics
    .split('\n')
    .filter((line) => pattern.test(line))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

const rejected = async (pod) =>
  sumOf(await pod.metrics(), /^otelcol_processor_tail_sampling_global_count_traces_sampled.*sampled="false"/);
const seenBySampler = async (pod) =>
  sumOf(await pod.metrics(), /^otelcol_processor_tail_sampling_new_trace_id_received/);

// These mostly wait for the collector's own timers, so they wait together.
describe.skipIf(!available('collector')).concurrent('a trace at ratio 0', () => {
  test('is kept whole when its root ends long after its first span, and 3,000 others came between', async ({
    sink,
    collector,
    expect,
  }) => {
    const backend = await sink();
    // Two more samplers shorten the time for which a finished trace is held, and with it this test.
    const pod = await collector(atRatios([backend, 0], [await sink(), 0.0001], [await sink(), 0.0002]));
    const [traceId, rootId] = [newTraceId(), newSpanId()];

    await send(pod.url, 'traces', [span({ traceId, parentSpanId: rootId, name: 'early' })]);
    await until(async () => (await seenBySampler(pod)) === 3);
    // More in all than the 2,666 that a sampler holds, but at 250 a second.
    for (let second = 0; second < 12; second++) {
      await send(
        pod.url,
        'traces',
        times(250, () => span({ parentSpanId: newSpanId(), flags: REMOTE })),
      );
      await sleep(1000);
    }
    await until(async () => (await seenBySampler(pod)) === 3 * 3001);
    await send(pod.url, 'traces', [span({ traceId, spanId: rootId, name: 'root', durationMs: 300_000 })]);
    await pod.stop();

    expect(namesOf(backend, traceId)).toEqual(['early', 'root']);
    expect(backend.spans).toHaveLength(2);
  });

  test('is kept when it is slow only as a whole, its short spans sent 5 s apart', async ({
    sink,
    collector,
    expect,
  }) => {
    const backend = await sink();
    const pod = await collector(atRatios([backend, 0]));
    const [local, gateway, rootId] = [newTraceId(), newTraceId(), newSpanId()];
    const call = (name: string, startMs: number) =>
      span({ traceId: gateway, parentSpanId: newSpanId(), flags: REMOTE, name, startMs, durationMs: 700 });

    const first = send(pod.url, 'traces', [
      span({ traceId: local, spanId: rootId, name: 'first', durationMs: 700 }),
      call('first', 0),
    ]);
    await Promise.all([first, sleep(5000)]);
    await send(pod.url, 'traces', [
      span({ traceId: local, parentSpanId: rootId, name: 'second', startMs: 700, durationMs: 700 }),
      call('second', 700),
    ]);
    await until(() => backend.spans.length >= 4);

    expect(namesOf(backend, local)).toEqual(['first', 'second']);
    expect(namesOf(backend, gateway)).toEqual(['first', 'second']);
  });

  test('is kept whole when it fails after its root has ended', async ({ sink, collector, expect }) => {
    const backend = await sink();
    const pod = await collector(atRatios([backend, 0]));
    const [traceId, rootId] = [newTraceId(), newSpanId()];

    await send(pod.url, 'traces', [span({ traceId, spanId: rootId, name: 'root' })]);
    await until(async () => (await seenBySampler(pod)) === 1);
    await send(pod.url, 'traces', [span({ traceId, parentSpanId: rootId, name: 'late', error: 'no' })]);
    await until(() => backend.spans.length >= 2);

    expect(namesOf(backend, traceId)).toEqual(['late', 'root']);
  });

  test('still has its failed or slow span delivered after the sampler has rejected it', async ({
    sink,
    collector,
    expect,
  }) => {
    const backend = await sink();
    const pod = await collector(atRatios([backend, 0]));
    const [traceId, rootId] = [newTraceId(), newSpanId()];

    await send(pod.url, 'traces', [span({ traceId, spanId: rootId, name: 'root' })]);
    await until(async () => (await rejected(pod)) === 1);
    await send(pod.url, 'traces', [
      span({ traceId, parentSpanId: rootId, name: 'failed', error: 'no' }),
      span({ traceId, parentSpanId: rootId, name: 'slow', durationMs: 1001 }),
    ]);
    await pod.stop();

    expect(namesOf(backend, traceId)).toEqual(['failed', 'slow']);
  });

  test('is slow from 1,001 ms on', async ({ sink, collector, expect }) => {
    const backend = await sink();
    const pod = await collector(atRatios([backend, 0]));

    await send(
      pod.url,
      'traces',
      [999, 1000, 1001].map((durationMs) => span({ durationMs })),
    );
    await pod.stop();

    expect(backend.spans.map(({ durationMs }) => durationMs)).toEqual([1001]);
  });
});

describe.skipIf(!available('collector'))('sampling', () => {
  test("errors and slow traces under a gateway's unsampled parent are kept, and arrive unchanged", async ({
    sink,
    collector,
    expect,
  }) => {
    const [all, none] = [await sink(), await sink()];
    const pod = await collector(atRatios([all, 1], [none, 0]));

    const sent = await runApplication(pod.applicationEnv, {
      ordinary: 20,
      errors: 5,
      slow: 5,
      unsampledParent: true,
    });
    await pod.stop();

    const kept = new Set([...sent.errors, ...sent.slow]);
    expect(tracesOf(none)).toEqual(kept);
    expect(new Set(none.spans)).toEqual(new Set(all.spans.filter(({ traceId }) => kept.has(traceId))));
    expect(none.spans.find(({ name }) => name === 'slow')).toMatchObject({
      flags: REMOTE,
      parentSpanId: expect.stringMatching(/^\w{16}$/),
    });
  });

  test('pods agree on the ordinary traces that they keep', async ({ sink, collector, expect }) => {
    const traceIds = times(400, newTraceId);
    const kept = [];
    for (const _ of ['one pod', 'another']) {
      const backend = await sink();
      const pod = await collector(atRatios([backend, 0.5]));
      await send(
        pod.url,
        'traces',
        traceIds.map((traceId) => span({ traceId })),
      );
      await pod.stop();
      kept.push(tracesOf(backend));
    }

    expect(kept[0]).toEqual(kept[1]);
    expect(Math.abs(kept[0].size - 200)).toBeLessThan(60);
  });

  test('in a burst of 20,000 traces, ratios 1, 0.1 and 0 each get their share, with every error and slow trace whole', {
    timeout: 120_000,
  }, async ({ sink, collector, expect }) => {
    const [all, tenth, none] = [await sink(), await sink(), await sink()];
    const pod = await collector(atRatios([all, 1], [tenth, 0.1], [none, 0]));
    const traces = times(20_000, (index) => ({
      traceId: newTraceId(),
      rootId: newSpanId(),
      failed: index % 20 === 0,
      slow: index % 20 === 1,
    }));
    const notable = new Set(
      traces.filter(({ failed, slow }) => failed || slow).map(({ traceId }) => traceId),
    );
    const spans = traces.flatMap(({ traceId, rootId, failed, slow }) => [
      span({ traceId, parentSpanId: rootId, error: failed ? 'no' : undefined }),
      span({ traceId, spanId: rootId, durationMs: slow ? 1500 : 20 }),
    ]);

    // An odd size, so that some traces are split between requests.
    for (let from = 0; from < spans.length; from += 511)
      await send(pod.url, 'traces', spans.slice(from, from + 511));
    await until(() => all.spans.length >= 40_000 && none.spans.length >= 2 * notable.size);
    await pod.stop();

    expect(tracesOf(all).size).toBe(20_000);
    expect(tracesOf(none)).toEqual(notable);
    const ordinary = [...tracesOf(tenth)].filter((traceId) => !notable.has(traceId)).length;
    expect(tracesOf(tenth).size - ordinary).toBe(notable.size);
    // Six standard deviations.
    expect(Math.abs(ordinary - 1800)).toBeLessThan(240);
    for (const backend of [all, tenth, none]) {
      expect(new Set(backend.spans.map(({ spanId }) => spanId)).size).toBe(backend.spans.length);
      expect(backend.spans).toHaveLength(2 * tracesOf(backend).size);
    }
  });
});
