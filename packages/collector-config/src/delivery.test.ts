import { PROTOCOLS, SIGNALS } from '@outfall/domain';
import { runApplication } from '@outfall/testkit/application';
import { createCertificates } from '@outfall/testkit/certificates';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { gauge, keyValues, logRecord, send, span, unixNano } from '@outfall/testkit/otlp-requests';
import { available } from '@outfall/testkit/parts';
import { describe, expect } from 'vitest';
import { redirected, test, times, until } from './fixtures/pod.ts';
import { readExporterId } from './index.ts';

const certificates = await createCertificates();

async function sendOneOfEach(url: string) {
  await send(url, 'traces', [span({ error: 'failed' })]);
  await send(url, 'logs', [logRecord('hello')]);
  await send(url, 'metrics', [gauge('load', 1)]);
}

function cumulative(name: string, value: number, startMs: number, atMs: number, isMonotonic = true) {
  const point = { asInt: value, startTimeUnixNano: unixNano(startMs), timeUnixNano: unixNano(atMs) };
  return { name, sum: { aggregationTemporality: 2, isMonotonic, dataPoints: [point] } };
}

describe.skipIf(!available('collector'))('delivery through the real collector', () => {
  test('each protocol delivers what the SDK sent, in the clear and over TLS, with the decoded header', async ({
    sink,
    collector,
  }) => {
    const keys: Record<string, string> = { OTEL_TRACES_SAMPLER_ARG: '1' };
    const backends = [];
    for (const protocol of PROTOCOLS) {
      for (const tls of [undefined, certificates.server]) {
        const name = `B${backends.length}`;
        const backend = await sink({
          protocol,
          tls,
          judge: ({ headers }) => (headers.authorization === `Basic ${name}==` ? 200 : 401),
        });
        backends.push({ protocol, backend });
        keys[`OTEL_EXPORTER_OTLP_ENDPOINT__${name}`] = backend.url;
        keys[`OTEL_EXPORTER_OTLP_PROTOCOL__${name}`] = protocol;
        keys[`OTEL_EXPORTER_OTLP_HEADERS__${name}`] = `Authorization=Basic%20${name}==`;
        keys[`OTEL_EXPORTER_OTLP_CERTIFICATE__${name}`] = certificates.authority;
      }
    }
    const pod = await collector(collectorInputs(keys));

    await runApplication(pod.applicationEnv, { ordinary: 5, logs: 3, metrics: 2 });
    await pod.stop();

    for (const { protocol, backend } of backends) {
      expect([backend.spans.length, backend.logs.length, backend.metrics.length]).toEqual([10, 3, 2]);
      expect(new Set(backend.requests.map((request) => request.protocol))).toEqual(new Set([protocol]));
    }
  });

  test('the receiver takes gRPC from the SDK too, in requests as large as over HTTP', async ({
    sink,
    collector,
  }) => {
    const backend = await sink();
    const pod = await collector(collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url }));

    await runApplication(
      {
        OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${pod.ports.grpc}`,
        OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
      },
      { errors: 1, logs: 1, logBytes: 5_000_000, metrics: 1 },
    );
    await pod.stop();

    expect([backend.spans.length, backend.logs.length, backend.metrics.length]).toEqual([2, 1, 1]);
  });

  test.for(['http/protobuf', 'grpc'] as const)(
    'over %s, a client certificate is shown and an unknown server is refused',
    async (protocol, { sink, collector }) => {
      const demanding = await sink({ protocol, tls: { ...certificates.server, ca: certificates.authority } });
      const unknown = await sink({ protocol, tls: certificates.server });
      const pod = await collector(
        collectorInputs({
          OTEL_EXPORTER_OTLP_ENDPOINT: demanding.url,
          OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
          OTEL_EXPORTER_OTLP_CERTIFICATE: certificates.authority,
          OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: certificates.client.cert,
          OTEL_EXPORTER_OTLP_CLIENT_KEY: certificates.client.key,
          OTEL_EXPORTER_OTLP_ENDPOINT__UNKNOWN: unknown.url,
          OTEL_EXPORTER_OTLP_PROTOCOL__UNKNOWN: protocol,
        }),
      );

      await send(pod.url, 'logs', [logRecord('hello')]);
      await until(() => demanding.logs.length === 1 && pod.log().includes('unknown authority'));

      expect(unknown.requests).toEqual([]);
    },
  );

  test('a signal can have its own endpoint, protocol and headers', async ({ sink, collector }) => {
    const [general, traces] = [await sink(), await sink()];
    const pod = await collector(
      collectorInputs({
        OTEL_EXPORTER_OTLP_ENDPOINT: `${general.url}/otlp`,
        OTEL_EXPORTER_OTLP_COMPRESSION: 'none',
        OTEL_EXPORTER_OTLP_HEADERS: 'x-key=general',
        OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${traces.url}/own/traces`,
        OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/json',
        OTEL_EXPORTER_OTLP_TRACES_HEADERS: 'x-key=own',
      }),
    );

    await sendOneOfEach(pod.url);
    await pod.stop();

    const seen = ({ requests }) =>
      requests
        .map(({ path, protocol, headers }) => [path, protocol, headers['x-key'], headers['content-encoding']])
        .sort();
    expect(seen(traces)).toEqual([['/own/traces', 'http/json', 'own', undefined]]);
    expect(seen(general)).toEqual([
      ['/otlp/v1/logs', 'http/protobuf', 'general', undefined],
      ['/otlp/v1/metrics', 'http/protobuf', 'general', undefined],
    ]);
  });

  test('a backend that demands a header for metrics, as Axiom does, gets all three signals', async ({
    sink,
    collector,
  }) => {
    const axiom = await sink({
      judge: ({ signal, headers }) =>
        headers[signal === 'metrics' ? 'x-axiom-metrics-dataset' : 'x-axiom-dataset'] ? 200 : 400,
    });
    const inputs = collectorInputs({
      OTEL_EXPORTER_OTLP_ENDPOINT: 'https://us-east-1.aws.edge.axiom.co',
      OTEL_EXPORTER_OTLP_HEADERS: 'Authorization=Bearer%20t0ken,x-axiom-dataset=events',
      OTEL_EXPORTER_OTLP_METRICS_HEADERS: 'Authorization=Bearer%20t0ken,x-axiom-metrics-dataset=numbers',
    });
    const pod = await collector(redirected(inputs, axiom));

    await sendOneOfEach(pod.url);
    await pod.stop();

    expect([axiom.spans.length, axiom.logs.length, axiom.metrics.length]).toEqual([1, 1, 1]);
  });

  test('Datadog gets no cumulative metric, and no total counted twice after a restart', async ({
    sink,
    collector,
  }) => {
    const datadog = await sink({
      judge: ({ metrics }) => (metrics.some(({ temporality }) => temporality === 'cumulative') ? 400 : 200),
    });
    const pod = await collector(
      redirected(collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: 'https://otlp.datadoghq.com' }), datadog),
    );
    const start = Date.now() + 1;
    const report = (rows: number, at: number) =>
      send(pod.url, 'metrics', [
        cumulative('rows', rows, start, start + at),
        cumulative('queue', 3, start, start + at, false),
      ]);

    await report(5, 1000);
    await report(12, 2000);
    await pod.stop();
    await pod.start();
    await report(12, 3000);
    await report(13, 4000);
    await pod.stop();

    const values = (name: string) =>
      datadog.metrics.filter((metric) => metric.name === name).map(({ points }) => points[0].value);
    expect(values('rows').sort()).toEqual([1, 5, 7]);
    expect(values('queue')).toEqual([3, 3, 3, 3]);
  });

  test("one backend's delta preference leaves another's metrics cumulative", async ({ sink, collector }) => {
    const [delta, plain] = [await sink(), await sink()];
    const pod = await collector(
      collectorInputs({
        OTEL_EXPORTER_OTLP_ENDPOINT: plain.url,
        OTEL_EXPORTER_OTLP_ENDPOINT__DELTA: delta.url,
        OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE__DELTA: 'delta',
      }),
    );
    const start = Date.now() + 1;

    await send(pod.url, 'metrics', [
      cumulative('rows', 5, start, start + 1000),
      cumulative('rows', 12, start, start + 2000),
    ]);
    await pod.stop();

    const seen = ({ metrics }) =>
      metrics.map(({ temporality, points }) => `${temporality} ${points[0].value}`);
    expect(seen(delta)).toEqual(['delta 5', 'delta 7']);
    expect(seen(plain)).toEqual(['cumulative 5', 'cumulative 12']);
  });

  test.for(PROTOCOLS)(
    "over %s, requests stay under New Relic's cap and nothing is lost",
    async (protocol, { sink, collector }) => {
      const newRelic = await sink({ protocol, judge: ({ body }) => (body.length < 1_000_000 ? 200 : 413) });
      const inputs = collectorInputs({
        OTEL_EXPORTER_OTLP_ENDPOINT: 'https://otlp.nr-data.net',
        OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      });
      const pod = await collector(redirected(inputs, newRelic));
      // Small numbers grow the most in JSON.
      const numbers = keyValues(Object.fromEntries(times(650, (index) => [`n${index}`, 1])));

      await send(
        pod.url,
        'logs',
        times(200, (index) => logRecord(`line ${index}`, numbers)),
      );
      await until(
        () => newRelic.logs.length === 200 || newRelic.requests.some(({ verdict }) => verdict !== 200),
      );

      expect(newRelic.logs).toHaveLength(200);
      expect(newRelic.requests.length).toBeGreaterThan(1);
    },
  );

  test("a batch of large records reaches a gRPC server that has gRPC's default limit", async ({
    sink,
    collector,
  }) => {
    const backend = await sink({ protocol: 'grpc' });
    const pod = await collector(
      collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }),
    );

    await send(
      pod.url,
      'metrics',
      times(500, () => gauge('load', 1, keyValues({ text: 'x'.repeat(12_000) }))),
    );
    await pod.stop();

    expect(backend.metrics).toHaveLength(500);
  });

  test("a record that alone exceeds the provider's cap costs no other record", async ({
    sink,
    collector,
  }) => {
    const newRelic = await sink();
    const pod = await collector(
      redirected(collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: 'https://otlp.nr-data.net' }), newRelic),
    );

    await send(
      pod.url,
      'logs',
      ['before', 'x'.repeat(1_100_000), 'after'].map((body) => logRecord(body)),
    );
    await pod.stop();

    expect(newRelic.logs.map(({ body }) => body.slice(0, 10)).sort()).toEqual(['after', 'before']);
  });

  test('a backend that is briefly unavailable gets its records on a retry', async ({ sink, collector }) => {
    let attempts = 0;
    const backend = await sink({ judge: () => (++attempts === 1 ? 503 : 200) });
    const pod = await collector(collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url }));

    await send(pod.url, 'logs', [logRecord('hello')]);
    await until(() => backend.logs.length > 0);

    expect(backend.requests.map(({ verdict }) => verdict)).toEqual([503, 200]);
  });

  test("a refusal shows in the collector's own metrics and log, by backend and signal, without the credential", async ({
    sink,
    collector,
  }) => {
    const backend = await sink({ judge: () => 401 });
    const pod = await collector(
      collectorInputs({
        OTEL_EXPORTER_OTLP_ENDPOINT__MY_TOOL: backend.url,
        OTEL_EXPORTER_OTLP_HEADERS__MY_TOOL: 'x-key=hunter2hunter2',
        OTEL_TRACES_SAMPLER_ARG: '1',
      }),
    );
    const failures = async () => [
      ...(await pod.metrics()).matchAll(/^otelcol_exporter_send_failed_\w+\{.*exporter="(.*?)".*\} 1$/gm),
    ];

    await sendOneOfEach(pod.url);
    await until(async () => (await failures()).length === 3);
    const counted = (await failures()).map(([, id]) => readExporterId(id));
    await pod.stop();

    const logged = pod
      .log()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ error }) => error?.includes('Status Code 401'))
      .map((entry) => readExporterId(entry['otelcol.component.id']));
    const expected = SIGNALS.map((signal) => ({ backend: 'MY_TOOL', signal }));
    expect(new Set(counted)).toEqual(new Set(expected));
    expect(new Set(logged)).toEqual(new Set(expected));
    expect(pod.log()).not.toContain('hunter2');
  });
});
