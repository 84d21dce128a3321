import type { Layers } from '../entry.ts';
import {
  type Backend,
  BUILTIN_BACKEND,
  DEFAULT_BACKEND,
  type Protocol,
  type Route,
  type Source,
} from './backend.ts';
import { confinementProblem } from './confinement.ts';
import { findConflicts } from './conflicts.ts';
import { clientIdentity, DEFAULT_PROTOCOL, type Destination, destinationsOf } from './destinations.ts';
import { parseOutline } from './headers.ts';
import { keyOf } from './keys.ts';
import { providerOfHost } from './providers.ts';
import { gatherSettings, ifSet, type Setting, type Settings } from './settings.ts';

const DEFAULT_RATIO = 0.1;

/** The built-in backend first, then `default`, then the others by name. */
export function resolveBackends(layers: Layers): Backend[] {
  const gathered = gatherSettings(layers);
  const unsuffixed = gathered.get(DEFAULT_BACKEND) ?? {};
  const hasDefault = Object.keys(unsuffixed).some((name) => name !== 'samplingRatio');
  const suffixed = [...gathered.keys()].filter(
    (name) => name !== BUILTIN_BACKEND && name !== DEFAULT_BACKEND,
  );
  return [BUILTIN_BACKEND, ...(hasDefault ? [DEFAULT_BACKEND] : []), ...suffixed.sort()].map((name) =>
    resolveBackend(name, gathered.get(name) ?? {}, unsuffixed.samplingRatio),
  );
}

function resolveBackend(name: string, settings: Settings, sharedRatio: Setting | undefined): Backend {
  const destinations = destinationsOf(settings);
  const problem = name === BUILTIN_BACKEND ? undefined : findProblem(name, settings, destinations);
  const routed = problem === undefined ? destinations : [];
  const ratio = ifSet(settings.samplingRatio) ?? ifSet(sharedRatio);
  const provider = destinations.map(({ host }) => providerOfHost(host)).find((found) => found !== undefined);
  const timeout = ifSet(settings.timeout);
  return {
    name,
    active: problem === undefined,
    ...(problem !== undefined && { problem }),
    ...(provider && { provider: provider.id }),
    endpoint: settings.endpoint?.text || null,
    protocol: (settings.protocol?.text || DEFAULT_PROTOCOL) as Protocol,
    samplingRatio: ratio ? Number(ratio.text) : DEFAULT_RATIO,
    headerNames: allHeaderNames(settings),
    sources: sourcesOf(settings, ratio),
    routes: Object.fromEntries(routed.map((destination) => [destination.signal, routeTo(destination)])),
    compression: settings.compression?.text === 'none' ? 'none' : 'gzip',
    ...(timeout && { timeoutMs: Number(timeout.text) }),
    temporality: temporalityOf(settings, destinations),
    pemKeys: routed.some(({ tls }) => tls) ? pemKeysOf(settings) : {},
  };
}

/** Every key whose plaintext the active backends need. */
export function credentialKeys(backends: readonly Backend[]): string[] {
  const keys = backends.flatMap(({ routes, pemKeys }) => [
    ...Object.values(routes).flatMap(({ headers }) => headers?.key ?? []),
    ...Object.values(pemKeys),
  ]);
  return [...new Set(keys)];
}

function findProblem(
  name: string,
  settings: Settings,
  destinations: readonly Destination[],
): string | undefined {
  if (destinations.length > 0) {
    return findConflicts(name, settings, destinations)[0]?.problem ?? confinementProblem(settings);
  }
  return settings.endpoint
    ? `It is switched off, because ${settings.endpoint.key} is empty.`
    : `It has no endpoint. Set ${keyOf('endpoint', name)}.`;
}

function routeTo({ signal, protocol, tls, host, authority, url, from }: Destination): Route {
  const provider = providerOfHost(host);
  const maxRequestBytes = provider?.maxRequestBytes?.[signal];
  return {
    protocol,
    target: protocol === 'grpc' ? authority : url,
    tls,
    ...(from.headers && { headers: { key: from.headers.key, names: headerNames(from.headers) } }),
    ...(maxRequestBytes !== undefined && { maxRequestBytes }),
    ...(signal === 'metrics' && provider?.temporality === 'delta' && { deltaOnly: true }),
  };
}

function headerNames(headers: Setting | undefined): string[] {
  return headers?.text ? parseOutline(headers.text).map(({ name }) => name) : [];
}

function allHeaderNames({ headers, tracesHeaders, metricsHeaders, logsHeaders }: Settings): string[] {
  return [...new Set([headers, tracesHeaders, metricsHeaders, logsHeaders].flatMap(headerNames))];
}

function sourcesOf(settings: Settings, ratio: Setting | undefined): Record<string, Source> {
  const sources: Record<string, Source> = { endpoint: 'default', headers: 'default', protocol: 'default' };
  for (const [name, { source }] of Object.entries(settings)) sources[name] = source;
  sources.samplingRatio = ratio?.source ?? 'default';
  return sources;
}

function temporalityOf(settings: Settings, destinations: readonly Destination[]): Backend['temporality'] {
  const chosen = ifSet(settings.temporality)?.text as Backend['temporality'] | undefined;
  const metrics = destinations.find(({ signal }) => signal === 'metrics');
  return chosen ?? (metrics && providerOfHost(metrics.host)?.temporality) ?? 'cumulative';
}

function pemKeysOf(settings: Settings): Backend['pemKeys'] {
  const authorities = ifSet(settings.certificate);
  const { certificate, key } = clientIdentity(settings);
  return {
    ...(authorities && { certificate: authorities.key }),
    ...(certificate && key && { clientCertificate: certificate.key, clientKey: key.key }),
  };
}
