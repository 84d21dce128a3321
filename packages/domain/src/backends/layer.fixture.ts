import type { Entry, Layers } from '../entry.ts';
import { Secret } from '../secret.ts';
import type { Backend } from './backend.ts';
import { resolveBackends } from './resolve.ts';
import { readBackendValue } from './values.ts';

type Keys = Readonly<Record<string, string>>;

/** Tests write `ENDPOINT__X` for `OTEL_EXPORTER_OTLP_ENDPOINT__X`, and `RATIO` for `OTEL_TRACES_SAMPLER_ARG`. */
export function full(key: string): string {
  if (key.startsWith('OTEL_')) return key;
  return key.startsWith('RATIO')
    ? key.replace('RATIO', 'OTEL_TRACES_SAMPLER_ARG')
    : `OTEL_EXPORTER_OTLP_${key}`;
}

export function layer(keys: Keys): Map<string, Entry> {
  return new Map(
    Object.entries(keys).map(([key, text]) => [
      full(key),
      { version: 1, setting: readBackendValue(full(key), new Secret(text))?.setting },
    ]),
  );
}

/** As saved by a token limited to one database. */
export function confinedLayer(keys: Keys): Map<string, Entry> {
  return new Map([...layer(keys)].map(([key, entry]) => [key, { ...entry, confined: true }]));
}

export function backendOf(layers: Layers, name = 'X'): Backend | undefined {
  return resolveBackends(layers).find((backend) => backend.name === name);
}
