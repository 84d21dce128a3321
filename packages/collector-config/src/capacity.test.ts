import { gzipSync } from 'node:zlib';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { gauge, logRecord, newTraceId, send, span } from '@outfall/testkit/otlp-requests';
import type { OtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { describe, expect } from 'vitest';
import { MIB } from './capacity.ts';
import { test, times } from './fixtures/pod.ts';
import { renderCollectorConfig } from './index.ts';

/** Raw bytes, which masking skips: the test is quick, and all of a request reaches the queues at once. */
const payload = (bytes: number) => [
  { key: 'prompt', value: { bytesValue: Buffer.alloc(bytes).toString('base64') } },
];

/** The default backend takes every signal, and the others only `signal`. */
function among(count: number, backend: OtlpSink, keys: Record<string, string> = {}, signal = 'metrics') {
  const others = times(count - 1, (index) => [
    `OTEL_EXPORTER_OTLP_${signal.toUpperCase()}_ENDPOINT__B${index}`,
    `${backend.url}/v1/${signal}`,
  ]);
  return collectorInputs({
    OTEL_EXPORTER_OTLP_ENDPOINT: backend.url,
    ...Object.fromEntries(others),
    ...keys,
  });
}

test.for(times(10, (index) => index + 1))(
  'with %i backends, each queue holds the largest request',
  (count) => {
    const keys = times(count, (index) => [
      `OTEL_EXPORTER_OTLP_ENDPOINT__B${index}`,
      'https://otlp.example.com',
    ]);
    const { receivers, exporters } = JSON.parse(
      renderCollectorConfig(collectorInputs(Object.fromEntries(keys))),
    );
    const { grpc, http } = receivers.otlp.protocols;
    const limit = [16, 8, 8, 8, 4, 4, 4, 4, 4, 4][count - 1] * MIB;

    expect([grpc.max_recv_msg_size_mib * MIB, http.max_request_body_size]).toEqual([limit, limit]);
    for (const { sending_queue } of Object.values(exporters))
      expect(sending_queue.queue_size).toBeGreaterThan(limit);
  },
);

describe.skipIf(!available('collector'))('large requests', () => {
  test.for([
    ['logs', 'http/protobuf', '1', (attributes) => logRecord('asked', attributes)],
    ['logs', 'grpc', '1', (attributes) => logRecord('asked', attributes)],
    ['metrics', 'grpc', '1', (attributes) => gauge('load', 1, attributes)],
    ['traces', 'http/protobuf', '1', (attributes) => span({ attributes })],
    ['traces', 'grpc', '0', (attributes, traceId) => span({ attributes, traceId, error: 'no' })],
  ] as const)(
    'one of four backends gets 200 records of 30 KiB: %s over %s at ratio %s',
    async ([signal, protocol, ratio, record], { sink, collector }) => {
      const backend = await sink({ protocol });
      const keys = { OTEL_EXPORTER_OTLP_PROTOCOL: protocol, OTEL_TRACES_SAMPLER_ARG: ratio };
      const pod = await collector(among(4, backend, keys, signal === 'metrics' ? 'logs' : 'metrics'));
      const [attributes, traceId] = [payload(30 * 1024), newTraceId()];

      await send(
        pod.url,
        signal,
        times(200, () => record(attributes, traceId)),
      );
      await pod.stop();

      expect(backend[signal === 'traces' ? 'spans' : signal]).toHaveLength(200);
    },
  );

  test('each of ten backends gets a request that is just under the limit', async ({ sink, collector }) => {
    const backend = await sink();
    const pod = await collector(among(10, backend, {}, 'logs'));
    const records = times(200, () => logRecord('asked', payload(15_500)));

    await send(pod.url, 'logs', records);
    await pod.stop();

    expect(backend.logs).toHaveLength(2000);
  });

  test('requests are not merged into more than a queue holds', async ({ sink, collector }) => {
    const backend = await sink();
    const pod = await collector(among(4, backend));

    await Promise.all(times(4, () => send(pod.url, 'logs', [logRecord('asked', payload(2_000_000))])));
    await pod.stop();

    expect(backend.requests.map(({ logs }) => logs.length)).toEqual([1, 1, 1, 1]);
  });

  test('a request past the limit is refused, however well it compresses', async ({ sink, collector }) => {
    const backend = await sink();
    const pod = await collector(among(2, backend));
    const logRecords = [logRecord('x'.repeat(8 * MIB))];

    const response = await fetch(`${pod.url}/v1/logs`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'content-encoding': 'gzip' },
      body: gzipSync(JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] })),
    });

    expect(response.status).toBe(400);
    expect(await response.text()).toContain('too large');
  });
});
