import { MAX_RENDERED_BYTES } from '@outfall/domain';
import { createCertificates } from '@outfall/testkit/certificates';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { expect, test } from 'vitest';
import { readExporterId, renderCollectorConfig } from './index.ts';

const GRAFANA = {
  OTEL_EXPORTER_OTLP_HEADERS__GRAFANA: 'Authorization=Basic%20MTIzNDU2OmdsY19leGFtcGxl',
  OTEL_EXPORTER_OTLP_PROTOCOL__GRAFANA: 'http/protobuf',
  OTEL_TRACES_SAMPLER_ARG__GRAFANA: '0.25',
  OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA: 'https://otlp-gateway-prod-us-east-0.grafana.net/otlp',
};
const FILES = { builtin: { kind: 'files', directory: '/data' } } as const;

const render = (...args: Parameters<typeof collectorInputs>) =>
  JSON.parse(renderCollectorConfig(collectorInputs(...args)));
const samplers = ({ processors }) => Object.keys(processors).filter((id) => id.startsWith('tail_sampling'));

test('the Grafana example gives its URL, its decoded header and the three policies in order', () => {
  const { exporters, processors } = render(GRAFANA);

  expect(exporters['otlp_http/traces/GRAFANA']).toMatchObject({
    traces_endpoint: 'https://otlp-gateway-prod-us-east-0.grafana.net/otlp/v1/traces',
    headers: { Authorization: 'Basic MTIzNDU2OmdsY19leGFtcGxl' },
  });
  expect(processors['tail_sampling/25'].policies).toEqual([
    { name: 'errors', type: 'status_code', status_code: { status_codes: ['ERROR'] } },
    { name: 'slow', type: 'latency', latency: { threshold_ms: 1000 } },
    { name: 'sampled', type: 'probabilistic', probabilistic: { sampling_percentage: 25 } },
  ]);
});

test('every ratio of three decimals becomes a percentage free of float noise', () => {
  for (let thousandths = 0; thousandths < 1000; thousandths++) {
    const config = render({ OTEL_TRACES_SAMPLER_ARG: `${thousandths}e-3` }, FILES);
    const { policies } = config.processors[samplers(config)[0]];

    expect(policies[2].probabilistic.sampling_percentage).toBe(Number(`${thousandths}e-1`));
  }
});

test('backends of equal ratio share a sampler, and ratio 1 needs none', () => {
  expect(samplers(render(GRAFANA, FILES))).toEqual(['tail_sampling/10', 'tail_sampling/25']);
  expect(samplers(render({ ...GRAFANA, OTEL_TRACES_SAMPLER_ARG: '0.25' }, FILES))).toEqual([
    'tail_sampling/25',
  ]);
  expect(samplers(render({ OTEL_TRACES_SAMPLER_ARG: '1' }, FILES))).toEqual([]);
});

test.for([
  ['api.honeycomb.io', 'otlp.datadoghq.com', 'metrics/delta-only'],
  ['otlp.datadoghq.com', 'otlp.example.com', 'metrics/delta'],
])('with traces to %s, metrics to %s are treated as their own host needs', ([traces, metrics, pipeline]) => {
  const { service } = render({
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `https://${traces}/v1/traces`,
    OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: `https://${metrics}/v1/metrics`,
    OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE: 'delta',
  });

  expect(service.pipelines[pipeline]?.exporters).toEqual(['otlp_http/metrics/default']);
});

test('neither the order of backends nor an inactive one changes the config', () => {
  const inputs = collectorInputs(GRAFANA, FILES);
  const { backends } = collectorInputs({ ...GRAFANA, OTEL_EXPORTER_OTLP_HEADERS__UNFINISHED: 'x-key=1' });

  expect(renderCollectorConfig({ ...inputs, backends: backends.toReversed() })).toBe(
    renderCollectorConfig(inputs),
  );
});

test('a masked config shows header names and no credential', async () => {
  const { client } = await createCertificates();
  const keys = {
    ...GRAFANA,
    OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE__GRAFANA: client.cert,
    OTEL_EXPORTER_OTLP_CLIENT_KEY__GRAFANA: client.key,
  };

  const { headers, tls } = render(keys, { credentials: 'masked' }).exporters['otlp_http/logs/GRAFANA'];

  expect({ headers, tls }).toEqual({
    headers: { Authorization: '[secret]' },
    tls: { cert_pem: '[secret]', key_pem: '[secret]' },
  });
});

test('a missing credential is an error, never a config without it', () => {
  expect(() => render(GRAFANA, { credentials: new Map() })).toThrow('OTEL_EXPORTER_OTLP_HEADERS__GRAFANA');
});

test.for([
  ['local', '127.0.0.1'],
  ['kubernetes', '0.0.0.0'],
] as const)('on %s, OTLP listens on loopback, and health and metrics on %s', ([host, address]) => {
  const { receivers, extensions, service } = render({}, { host });

  expect(Object.keys(receivers)).toEqual(['otlp']);
  expect(receivers).toMatchObject({
    otlp: { protocols: { grpc: { endpoint: '127.0.0.1:4317' }, http: { endpoint: '127.0.0.1:4318' } } },
  });
  expect(extensions.health_check.endpoint).toBe(`${address}:13133`);
  expect(service.telemetry.metrics.readers[0].pull.exporter.prometheus).toMatchObject({
    host: address,
    port: 8888,
  });
});

test.for([
  ['eu-west-1', 'eu-west-1.amazonaws.com'],
  ['cn-north-1', 'cn-north-1.amazonaws.com.cn'],
])("CloudWatch's three intakes are those of %s", ([region, domain]) => {
  const builtin = {
    kind: 'cloudwatch',
    region,
    logGroup: 'g',
    logStream: 'l',
    spanStream: 's',
  } as const;

  expect(Object.values(render({}, { builtin }).exporters).map(({ endpoint }) => endpoint)).toEqual([
    `https://xray.${domain}`,
    `https://monitoring.${domain}`,
    `https://logs.${domain}`,
  ]);
});

test("an exporter's id leads back to its backend and signal, and no other component's does", () => {
  const { exporters, processors, connectors } = render(GRAFANA, FILES);

  expect(Object.keys(exporters).map(readExporterId)).toEqual(
    expect.arrayContaining(
      ['traces', 'metrics', 'logs'].flatMap((signal) =>
        ['GRAFANA', 'CLOUDWATCH'].map((backend) => ({ backend, signal })),
      ),
    ),
  );
  expect(['nop', ...Object.keys({ ...processors, ...connectors })].filter(readExporterId)).toEqual([]);
});

test("the largest config's own text leaves two full scopes their room in a revision", () => {
  const backendsOf = (scope) => {
    const keys = Array.from({ length: 10 }, (_, n) => {
      const name = `B${scope}${n}`.padEnd(32, 'X');
      return [
        [`OTEL_EXPORTER_OTLP_ENDPOINT__${name}`, 'https://example.com'],
        [`OTEL_TRACES_SAMPLER_ARG__${name}`, `0.${scope}${n}1`],
        [`OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE__${name}`, n % 2 ? 'delta' : 'cumulative'],
      ];
    });
    return collectorInputs(Object.fromEntries(keys.flat())).backends.filter(({ name }) => name[0] === 'B');
  };
  const inputs = collectorInputs({}, { ...FILES, host: 'kubernetes' });
  const backends = [...inputs.backends, ...backendsOf(1), ...backendsOf(2)];
  const sidecarAndSpare = 16 * 1024;

  const bytes = Buffer.byteLength(renderCollectorConfig({ ...inputs, backends }));

  expect(backends.filter(({ active }) => active)).toHaveLength(21);
  expect(bytes + sidecarAndSpare + 2 * MAX_RENDERED_BYTES).toBeLessThan(1024 * 1024);
});
