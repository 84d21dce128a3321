import { BUILTIN_BACKEND, DEFAULT_BACKEND } from './backend.ts';
import { invalid } from './invalid.ts';

/** Each setting of a backend, and its key before the suffix. */
export const SETTING_KEYS = {
  endpoint: 'OTEL_EXPORTER_OTLP_ENDPOINT',
  headers: 'OTEL_EXPORTER_OTLP_HEADERS',
  protocol: 'OTEL_EXPORTER_OTLP_PROTOCOL',
  samplingRatio: 'OTEL_TRACES_SAMPLER_ARG',
  tracesEndpoint: 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT',
  tracesHeaders: 'OTEL_EXPORTER_OTLP_TRACES_HEADERS',
  tracesProtocol: 'OTEL_EXPORTER_OTLP_TRACES_PROTOCOL',
  metricsEndpoint: 'OTEL_EXPORTER_OTLP_METRICS_ENDPOINT',
  metricsHeaders: 'OTEL_EXPORTER_OTLP_METRICS_HEADERS',
  metricsProtocol: 'OTEL_EXPORTER_OTLP_METRICS_PROTOCOL',
  logsEndpoint: 'OTEL_EXPORTER_OTLP_LOGS_ENDPOINT',
  logsHeaders: 'OTEL_EXPORTER_OTLP_LOGS_HEADERS',
  logsProtocol: 'OTEL_EXPORTER_OTLP_LOGS_PROTOCOL',
  compression: 'OTEL_EXPORTER_OTLP_COMPRESSION',
  timeout: 'OTEL_EXPORTER_OTLP_TIMEOUT',
  insecure: 'OTEL_EXPORTER_OTLP_INSECURE',
  temporality: 'OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE',
  certificate: 'OTEL_EXPORTER_OTLP_CERTIFICATE',
  clientCertificate: 'OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE',
  clientKey: 'OTEL_EXPORTER_OTLP_CLIENT_KEY',
} as const;

export type SettingName = keyof typeof SETTING_KEYS;

const SETTING_NAMES = Object.keys(SETTING_KEYS) as readonly SettingName[];

export const ENDPOINT_SETTINGS: readonly SettingName[] = [
  'tracesEndpoint',
  'metricsEndpoint',
  'logsEndpoint',
  'endpoint',
];

/**
 * Whatever can change where a credential goes, or who can read it on the way. A signal's headers count
 * because emptying them sends the general headers to that signal's endpoint.
 */
const STEERING_SETTINGS: ReadonlySet<SettingName> = new Set([
  ...ENDPOINT_SETTINGS,
  'protocol',
  'tracesProtocol',
  'metricsProtocol',
  'logsProtocol',
  'tracesHeaders',
  'metricsHeaders',
  'logsHeaders',
  'insecure',
  'certificate',
]);

const CREDENTIAL_SETTINGS: ReadonlySet<SettingName> = new Set([
  'headers',
  'tracesHeaders',
  'metricsHeaders',
  'logsHeaders',
  'clientKey',
]);

const SETTING_OF_KEY: ReadonlyMap<string, SettingName> = new Map(
  SETTING_NAMES.map((setting) => [SETTING_KEYS[setting], setting]),
);

export interface BackendKey {
  readonly setting: SettingName;
  readonly backend: string;
}

export function isSuffix(text: string): boolean {
  return /^[A-Z0-9_]{1,32}$/.test(text) && text !== 'DEFAULT';
}

/** The name of a tenant's own backend, from any letter case. */
export function readBackendName(text: string): string {
  if (!/^\w{1,32}$/.test(text.trim())) {
    throw invalid("A backend's name", 'is 1 to 32 letters, digits and underscores, such as GRAFANA_EU.');
  }
  const name = text.trim().toUpperCase();
  if (name === BUILTIN_BACKEND) {
    throw invalid(
      name,
      `is the built-in backend. It is always on, and only ${keyOf('samplingRatio', name)} can be set.`,
    );
  }
  return name === 'DEFAULT' ? DEFAULT_BACKEND : name;
}

export function splitKey(key: string): { stem: string; suffix?: string } {
  const at = key.indexOf('__');
  return at < 0 ? { stem: key } : { stem: key.slice(0, at), suffix: key.slice(at + 2) };
}

export function parseKey(key: string): BackendKey | undefined {
  if (!key.startsWith('OTEL_')) return undefined;
  const { stem, suffix } = splitKey(key);
  const setting = SETTING_OF_KEY.get(stem);
  if (setting === undefined || (suffix !== undefined && !isSuffix(suffix))) return undefined;
  return { setting, backend: suffix ?? DEFAULT_BACKEND };
}

export function keyOf(setting: SettingName, backend: string): string {
  return backend === DEFAULT_BACKEND ? SETTING_KEYS[setting] : `${SETTING_KEYS[setting]}__${backend}`;
}

/** The unsuffixed ratio is every backend's fallback, so it does not bring `default` into being. */
export function isSharedRatio({ setting, backend }: BackendKey): boolean {
  return setting === 'samplingRatio' && backend === DEFAULT_BACKEND;
}

/** Backend keys are read in any letter case. The application's keys keep theirs. */
export function canonicalKey(key: string): string {
  if (!/^otel_\w+$/i.test(key)) return key;
  const upper = key.toUpperCase();
  return isBackendKey(upper) ? upper : key;
}

export function isBackendKey(key: string): boolean {
  return parseKey(key) !== undefined;
}

export function backendOfKey(key: string): string | undefined {
  return parseKey(key)?.backend;
}

export function steersRequests(key: string): boolean {
  const parsed = parseKey(key);
  return parsed !== undefined && STEERING_SETTINGS.has(parsed.setting);
}

export function holdsCredential(key: string): boolean {
  const parsed = parseKey(key);
  return parsed !== undefined && CREDENTIAL_SETTINGS.has(parsed.setting);
}

export function keysOfBackend(backend: string): string[] {
  return SETTING_NAMES.map((setting) => keyOf(setting, backend));
}
