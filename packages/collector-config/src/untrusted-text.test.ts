// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the collector's own references
import { Secret } from '@outfall/domain';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { gauge, keyValues, logRecord, send, span } from '@outfall/testkit/otlp-requests';
import { available } from '@outfall/testkit/parts';
import { describe, expect } from 'vitest';
import { test } from './fixtures/pod.ts';
import { MASKING_VARIABLES, POD_NAME_VARIABLE, POD_NAMESPACE_VARIABLE } from './index.ts';

const CLAIMS = keyValues({
  'pxt.org': 'forged',
  'pxt.db': 'forged',
  'k8s.namespace.name': 'forged',
  'k8s.pod.name': 'forged',
  pxt_db: 'forged',
  'PXT.Org': 'forged',
});
const HONEST = { 'pxt.num_rows': 3, 'pxt.db.size': 9 };

describe.skipIf(!available('collector'))('what a pod or a tenant writes', () => {
  test('a claim to another name is removed wherever it is made, and however often', async ({
    sink,
    collector,
  }) => {
    const backend = await sink();
    const inputs = collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url });
    const pod = await collector({ ...inputs, workload: { ...inputs.workload, service: 'api' } });
    const attributes = [...CLAIMS, ...keyValues(HONEST), ...CLAIMS];
    const envelope = { resource: attributes, scope: { name: 'pixeltable', attributes } };
    const point = { asInt: 1, attributes, exemplars: [{ asInt: 1, filteredAttributes: attributes }] };
    const histogram = {
      name: 'sizes',
      histogram: { aggregationTemporality: 2, dataPoints: [{ count: 1, attributes }] },
    };

    await send(
      pod.url,
      'traces',
      [span({ error: 'no', attributes, events: [{ name: 'event', attributes }] })],
      envelope,
    );
    await send(pod.url, 'logs', [logRecord('hello', attributes)], envelope);
    await send(
      pod.url,
      'metrics',
      [{ name: 'load', metadata: attributes, gauge: { dataPoints: [point] } }, histogram],
      envelope,
    );
    await pod.stop();

    const records = [...backend.spans, ...backend.logs, ...backend.metrics];
    expect(records).toHaveLength(4);
    for (const record of records) {
      expect(record.resource).toEqual({
        ...HONEST,
        'pxt.org': 'acme',
        'pxt.db': 'orders',
        'k8s.namespace.name': 'tenant-acme',
        'k8s.pod.name': 'orders-api',
      });
    }
    expect(backend.spans[0].attributes).toEqual(HONEST);
    expect(
      backend.requests.filter(({ body }) => body.includes('forged')).map(({ signal }) => signal),
    ).toEqual([]);
  });

  test('on Kubernetes each pod takes its name from its environment, as text', async ({ sink, collector }) => {
    const backend = await sink();
    const pod = await collector(
      collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url }, { host: 'kubernetes' }),
      {
        ...MASKING_VARIABLES,
        [POD_NAME_VARIABLE]: 'orders-7d9f-x2k',
        [POD_NAMESPACE_VARIABLE]: '0123',
      },
    );

    await send(pod.url, 'metrics', [gauge('load', 1)], { resource: CLAIMS });
    await pod.stop();

    expect(backend.metrics[0].resource).toEqual({
      'pxt.org': 'acme',
      'pxt.db': 'orders',
      'k8s.namespace.name': '0123',
      'k8s.pod.name': 'orders-7d9f-x2k',
    });
  });

  test('nothing in a header or a path is expanded or reinterpreted', async ({ sink, collector }) => {
    const values = [
      '${env:HIDDEN}',
      '${HIDDEN}',
      '$HIDDEN',
      '$${env:HIDDEN}',
      '$$${env:HIDDEN}',
      'a$$b$',
      '${file:pid}',
      '${',
      '$&',
      '12345678901234567890',
      'null',
      '"\\n"',
      '{a: b}',
    ];
    const headers = Object.fromEntries([
      ...values.map((value, index) => [`x-${index}`, value]),
      ['x-$$', 'name'],
    ]);
    const backend = await sink();
    const inputs = collectorInputs({
      OTEL_EXPORTER_OTLP_ENDPOINT: `${backend.url}/$HIDDEN/$$`,
      OTEL_EXPORTER_OTLP_HEADERS: 'x=y',
    });
    // Past the checks of a save, which may refuse some of these as forgotten placeholders.
    const text = Object.entries(headers).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
    const credentials = new Map([['OTEL_EXPORTER_OTLP_HEADERS', new Secret(text.join(','))]]);
    const pod = await collector({ ...inputs, credentials }, { HIDDEN: 'leaked' });

    await send(pod.url, 'logs', [logRecord('${env:HIDDEN}')]);
    await pod.stop();

    expect(backend.requests).toMatchObject([{ path: '/$HIDDEN/$$/v1/logs', headers }]);
    expect(backend.logs[0].body).toBe('${env:HIDDEN}');
  });

  test('probe lines vanish, and every other line stays', async ({ sink, collector }) => {
    const probes = [
      '10.0.3.1:48212 - "GET /health HTTP/1.1" 200',
      '[::1]:48212 - "GET /health?ready=1 HTTP/1.1" 503',
      'INFO:     127.0.0.1:48212 - "GET /health HTTP/1.1" 200 OK\n',
      '2027-01-04 10:00:00,123 INFO MainThread uvicorn.access h11_impl.py:473: 10.0.3.1:1 - "GET /health HTTP/1.1" 200',
    ];
    const others = [
      'Error: GET /health timed out',
      'upstream answered "GET /health HTTP/1.1" 500',
      '10.0.3.1:48212 - "GET /health HTTP/1.1" 200\nTraceback (most recent call last):',
      '10.0.3.1:48212 - "GET /health HTTP/1.1" 200 but the disk is full',
      '10.0.3.1:48212 - "GET /healthcare HTTP/1.1" 200',
      '10.0.3.1:48212 - "GET /health/records HTTP/1.1" 200',
      '10.0.3.1:48212 - "GET /api/health HTTP/1.1" 200',
      '10.0.3.1:48212 - "POST /health HTTP/1.1" 405',
      { path: '/health' },
      200,
    ];
    const backend = await sink();
    const pod = await collector(collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url }));

    await send(pod.url, 'logs', [...[...probes, ...others].map((body) => logRecord(body)), {}]);
    await pod.stop();

    expect(backend.logs.map(({ body }) => body)).toEqual([...others, undefined]);
  });
});
