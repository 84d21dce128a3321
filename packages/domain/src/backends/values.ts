import type { Project } from '../entry.ts';
import { Secret } from '../secret.ts';
import { BUILTIN_BACKEND, PROTOCOLS } from './backend.ts';
import { readBaseEndpoint, readEndpoint } from './endpoint.ts';
import { formatHeaders, outlineHeaders, readHeaders } from './headers.ts';
import { invalid } from './invalid.ts';
import { keyOf, parseKey, type SettingName } from './keys.ts';
import { refuseNearMiss } from './near-miss.ts';
import { readAuthorities, readClientCertificate, readClientKey } from './pem.ts';
import { readChoice, readRatio, readTimeout, unwrap } from './scalars.ts';
import { PROJECT_KEYS } from './settings.ts';

/** A credential has an outline, which is all that may be shown of it. Any other setting is shown whole. */
type Reader = (key: string, text: string) => string | { readonly text: string; readonly outline: string };

const readProtocol = (key: string, text: string): string => readChoice(key, text, PROTOCOLS);

const readHeaderList: Reader = (key, text) => {
  const headers = readHeaders(key, text);
  return { text: formatHeaders(headers), outline: outlineHeaders(headers) };
};

const READERS: Readonly<Record<SettingName, Reader>> = {
  endpoint: readBaseEndpoint,
  headers: readHeaderList,
  protocol: readProtocol,
  samplingRatio: readRatio,
  tracesEndpoint: readEndpoint,
  tracesHeaders: readHeaderList,
  tracesProtocol: readProtocol,
  metricsEndpoint: readEndpoint,
  metricsHeaders: readHeaderList,
  metricsProtocol: readProtocol,
  logsEndpoint: readEndpoint,
  logsHeaders: readHeaderList,
  logsProtocol: readProtocol,
  compression: (key, text) => readChoice(key, text, ['gzip', 'none']),
  timeout: readTimeout,
  insecure: (key, text) => readChoice(key, text, ['true', 'false']),
  temporality: (key, text) => readChoice(key, text, ['cumulative', 'delta', 'lowmemory']),
  certificate: readAuthorities,
  clientCertificate: readClientCertificate,
  clientKey: readClientKey,
};

/**
 * The text to store for a canonical key, the same for every spelling of it, and the part that is no
 * credential. Undefined for a key of the application.
 */
export function readBackendValue(key: string, value: Secret): { value: Secret; setting: string } | undefined {
  const parsed = parseKey(key);
  if (parsed === undefined) {
    refuseNearMiss(key);
    return undefined;
  }
  if (parsed.backend === BUILTIN_BACKEND && parsed.setting !== 'samplingRatio') {
    throw invalid(
      key,
      `names the built-in backend, and only its ratio can be set, with ${keyOf('samplingRatio', BUILTIN_BACKEND)}. Give your own backend another name.`,
    );
  }
  const text = unwrap(value.reveal());
  const read = text && READERS[parsed.setting](key, text);
  return typeof read === 'string'
    ? { value: new Secret(read), setting: read }
    : { value: new Secret(read.text), setting: read.outline };
}

export function readProject({ endpoint, protocol }: { endpoint?: string; protocol?: string }): Project {
  const read = (key: string, text: string, reader: (key: string, text: string) => string): string =>
    unwrap(text) && reader(key, unwrap(text));
  return {
    ...(endpoint !== undefined && { endpoint: read(PROJECT_KEYS.endpoint, endpoint, readBaseEndpoint) }),
    ...(protocol !== undefined && { protocol: read(PROJECT_KEYS.protocol, protocol, readProtocol) }),
  };
}

/** The decoded values of a stored headers key, by name. */
export function parseHeaders(value: Secret): ReadonlyMap<string, Secret> {
  const headers = readHeaders('A stored list of headers', value.reveal());
  return new Map(headers.map(([name, text]) => [name, new Secret(text)]));
}
