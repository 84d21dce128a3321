import { expect, test } from 'vitest';
import { Secret } from '../secret.ts';
import { backendOfKey, canonicalKey, isBackendKey, readBackendName, readBackendValue } from './index.ts';

test.each([
  ['otel_exporter_otlp_endpoint__grafana', 'GRAFANA'],
  ['Otel_Traces_Sampler_Arg', 'default'],
  ['OTEL_EXPORTER_OTLP_LOGS_HEADERS__eu__2', 'EU__2'],
  [`OTEL_EXPORTER_OTLP_CLIENT_KEY__${'a'.repeat(32)}`, 'A'.repeat(32)],
])('%s belongs to %s', (key, backend) => {
  expect(canonicalKey(key)).toBe(key.toUpperCase());
  expect(backendOfKey(canonicalKey(key))).toBe(backend);
});

test.each([
  'openai_api_key',
  'otel_service_name',
  'OTEL_RESOURCE_ATTRIBUTES',
  'OTEL_TRACES_EXPORTER',
  'OTEL_METRICS_EXEMPLAR_FILTER',
  'OTEL_EXPORTER_ZIPKIN_ENDPOINT',
  'OTEL_EXPORTER_PROMETHEUS_PORT',
  'OTEL_EXPORTER_OTLP_METRICS_DEFAULT_HISTOGRAM_AGGREGATION',
  'OTLP_ENDPOINT',
  'HOTEL_API_ENDPOINT',
])('%s is left to the application as it is', (key) => {
  expect(canonicalKey(key)).toBe(key);
  expect(isBackendKey(key)).toBe(false);
  expect(readBackendValue(key, new Secret('x'))).toBeUndefined();
});

test.each([
  ['OTEL_EXPORTER_OTLP_ENDPOINT_GRAFANA', 'Use OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA.'],
  ['OTEL_TRACES_SAMPLER_ARG_X', 'Use OTEL_TRACES_SAMPLER_ARG__X.'],
  ['OTEL_EXPORTER_OTLP_HEADER__X', 'mean OTEL_EXPORTER_OTLP_HEADERS__X?'],
  ['otel_exporter_otlp_header', 'mean OTEL_EXPORTER_OTLP_HEADERS?'],
  ['OTEL_EXPORTER_OLTP_HEADERS__X', 'mean OTEL_EXPORTER_OTLP_HEADERS__X?'],
  ['OTEL_EXPORTER_HEADERS', 'mean OTEL_EXPORTER_OTLP_HEADERS?'],
  ['OTEL_OTLP_ENDPOINT__X', 'mean OTEL_EXPORTER_OTLP_ENDPOINT__X?'],
  ['OTEL_TRACE_SAMPLER_ARG', 'mean OTEL_TRACES_SAMPLER_ARG?'],
  ['OTEL_TRACES_SAMPLER_ARGS', 'mean OTEL_TRACES_SAMPLER_ARG?'],
  ['OTEL_EXPORTER_OTLP_GRAFANA_HEADERS', 'is not a backend key'],
  ['OTEL_EXPORTER_OTLP__HEADERS', 'mean OTEL_EXPORTER_OTLP_HEADERS?'],
  ['OTEL__EXPORTER_OTLP_HEADERS__X', 'mean OTEL_EXPORTER_OTLP_HEADERS__X?'],
  ['OTEL_EXPORTER_OLTP_HEADERS_GRAFANA', 'is not a backend key'],
  ['OTEL_EXPORTER_OTLP_TOKEN__X', 'is not a backend key'],
  ['OTEL_EXPORTER_OTLP_TRACES_CLIENT_KEY__X', 'Use OTEL_EXPORTER_OTLP_CLIENT_KEY__X.'],
  ['OTEL_EXPORTER_OTLP_ENDPOINT__', 'Name the backend'],
  ['OTEL_EXPORTER_OTLP_ENDPOINT__default', 'have no suffix'],
  [`OTEL_EXPORTER_OTLP_ENDPOINT__${'A'.repeat(33)}`, 'more than 32'],
  ['OTEL_EXPORTER_OTLP_ENDPOINT__CLOUDWATCH', 'only its ratio can be set'],
  ['OTEL_TRACES_SAMPLER', 'Set OTEL_TRACES_SAMPLER_ARG alone'],
  ['otel_traces_sampler__x', 'Set OTEL_TRACES_SAMPLER_ARG__X alone'],
])('%s is refused', (key, advice) => {
  expect(() => readBackendValue(canonicalKey(key), new Secret('x'))).toThrow(advice);
});

test("a backend's name is read in any letter case, and the built-in one's is taken", () => {
  expect([' grafana ', 'Default'].map(readBackendName)).toEqual(['GRAFANA', 'default']);
  expect(() => readBackendName('my-tempo')).toThrow('letters, digits and underscores');
  expect(() => readBackendName('cloudwatch')).toThrow('built-in');
});
