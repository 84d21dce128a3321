import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { PROVIDERS, providerKeys, providerKeysWithPlaceholders } from './index.ts';
import { backendOf, full, layer } from './layer.fixture.ts';

const lines = ({ keys }) => Object.entries(keys).map(([key, value]) => `${key}=${value}`);
const GRAFANA = {
  provider: 'Grafana Cloud',
  endpoint: 'https://otlp-gateway-prod-us-east-0.grafana.net/otlp',
  samplingRatio: '0.25',
  fields: { instanceId: '123456', token: 'glc_example' },
};

test("Grafana's form gives four keys, the endpoint last", () => {
  expect(lines(providerKeys(GRAFANA))).toEqual([
    'OTEL_EXPORTER_OTLP_HEADERS__GRAFANA=Authorization=Basic%20MTIzNDU2OmdsY19leGFtcGxl',
    'OTEL_EXPORTER_OTLP_PROTOCOL__GRAFANA=http/protobuf',
    'OTEL_TRACES_SAMPLER_ARG__GRAFANA=0.25',
    'OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA=https://otlp-gateway-prod-us-east-0.grafana.net/otlp',
  ]);
});

test('an untidy paste gives the same keys', () => {
  const pasted = {
    provider: 'GRAFANA',
    endpoint: 'https://otlp-gateway-prod-us-east-0.grafana.net/ ',
    samplingRatio: '25%',
    fields: { instanceId: ' 123456', token: '"glc_example"\n' },
  };
  expect(providerKeys(pasted)).toEqual(providerKeys(GRAFANA));
});

test('Datadog gets delta metrics, also through a proxy', () => {
  const { keys } = providerKeys({
    provider: 'datadog',
    endpoint: 'https://proxy.example.com',
    fields: { apiKey: 'a,b%' },
  });
  expect(keys[full('HEADERS__DATADOG')]).toBe('dd-api-key=a%2Cb%25');
  expect(backendOf({ organization: layer(keys) }, 'DATADOG').temporality).toBe('delta');
});

test('Axiom gets its dataset header for each signal', () => {
  const fields = { token: 'Bearer xaat-1', tracesDataset: 't', metricsDataset: 'm', logsDataset: 'l' };
  expect(lines(providerKeys({ provider: 'axiom', name: 'a', region: 'EU', fields }))).toEqual([
    'OTEL_EXPORTER_OTLP_TRACES_HEADERS__A=Authorization=Bearer%20xaat-1,x-axiom-dataset=t',
    'OTEL_EXPORTER_OTLP_METRICS_HEADERS__A=Authorization=Bearer%20xaat-1,x-axiom-metrics-dataset=m',
    'OTEL_EXPORTER_OTLP_LOGS_HEADERS__A=Authorization=Bearer%20xaat-1,x-axiom-dataset=l',
    'OTEL_EXPORTER_OTLP_PROTOCOL__A=http/protobuf',
    'OTEL_EXPORTER_OTLP_ENDPOINT__A=https://eu-central-1.aws.edge.axiom.co',
  ]);
});

test("Logfire's token picks the region and goes without a scheme", () => {
  const { keys } = providerKeys({
    provider: 'logfire',
    name: 'default',
    fields: { token: 'pylf_v1_eu_abc' },
  });
  expect(keys).toMatchObject({
    OTEL_EXPORTER_OTLP_HEADERS: 'Authorization=pylf_v1_eu_abc',
    OTEL_EXPORTER_OTLP_ENDPOINT: 'https://logfire-eu.pydantic.dev',
  });
});

test("Honeycomb's dataset is sent only when given", () => {
  const headers = (dataset) =>
    lines(providerKeys({ provider: 'honeycomb', fields: { apiKey: 'k', dataset } }))[0];
  expect(headers('')).toMatch(/=x-honeycomb-team=k$/);
  expect(headers('my data')).toMatch(/=x-honeycomb-team=k,x-honeycomb-dataset=my%20data$/);
});

test.each(PROVIDERS)(
  '$label works in every region and protocol, and its placeholders cannot be saved',
  (provider) => {
    const fields = Object.fromEntries(
      provider.fields.map(({ id, secret }) => [id, secret ? 'k=s3cret' : 'plain']),
    );
    const own = { endpoint: provider.id === 'grafana' ? GRAFANA.endpoint : 'https://gw.example.com' };
    for (const place of provider.regions.length > 0
      ? provider.regions.map(({ id }) => ({ region: id }))
      : [own]) {
      for (const protocol of provider.protocols) {
        const form = { provider: provider.id, name: 'X', protocol, fields, ...place };
        const backend = backendOf({ organization: layer(providerKeys(form).keys) });
        expect([backend.active, backend.protocol, backend.provider ?? 'otlp']).toEqual([
          true,
          protocol,
          provider.id,
        ]);

        const { keys } = providerKeysWithPlaceholders(form);
        expect(Object.keys(keys)).toEqual(Object.keys(providerKeys(form).keys));
        expect(keys).toEqual(
          providerKeysWithPlaceholders({
            ...form,
            fields: JSON.parse(JSON.stringify(fields).replaceAll('s3cret', 'other')),
          }).keys,
        );
        expect(() => layer(keys)).toThrow('placeholder');
      }
    }
  },
);

test('placeholders need no answers', () => {
  expect(lines(providerKeysWithPlaceholders({ provider: 'grafana', fields: {} }))).toEqual([
    'OTEL_EXPORTER_OTLP_HEADERS__GRAFANA=Authorization=Basic%20<base64-of-instance-id:api-token>',
    'OTEL_EXPORTER_OTLP_PROTOCOL__GRAFANA=http/protobuf',
    'OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA=<endpoint>',
  ]);
});

test.each([
  [{ provider: 'splunk' }, 'must be one of grafana, datadog'],
  [{ protocol: 'grpc' }, 'must be http/protobuf.'],
  [{ endpoint: '' }, 'needs its endpoint'],
  [{ endpoint: 'https://prometheus.grafana.net/api/prom/push' }, 'must end in /otlp'],
  [{ fields: { instanceId: '1' } }, '"API token" is missing'],
  [{ fields: { instanceId: '1', token: '<token>' } }, 'placeholder'],
  [{ fields: { instanceId: '1', token: 'glc_ab…' } }, 'outside ASCII'],
  [{ fields: { apiKey: 'k' } }, 'has no field "apiKey"'],
  [{ provider: 'logfire', region: 'us', fields: { token: 'pylf_v1_eu_abc' } }, 'belongs to the region eu'],
  [{ provider: 'datadog', region: 'us2', fields: { apiKey: 'k' } }, 'one of us1, eu'],
])('a form with %j is refused', (change, cause) => {
  expect(() => providerKeys({ ...GRAFANA, ...change })).toThrow(cause);
});

test('the table is plain data, and its code bundles for a browser', async () => {
  expect(JSON.parse(JSON.stringify(PROVIDERS))).toStrictEqual(PROVIDERS);
  const entryPoints = [fileURLToPath(new URL('browser.ts', import.meta.url))];
  await expect(
    build({ entryPoints, bundle: true, platform: 'browser', write: false }),
  ).resolves.toBeDefined();
});
