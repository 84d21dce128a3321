import { DEFAULT_BACKEND, type Signal } from './backend.ts';
import { invalid, refusePlaceholder } from './invalid.ts';
import { keyOf, parseKey } from './keys.ts';

/** The parts of a stored endpoint. Only gRPC can do without the scheme. */
export interface Endpoint {
  readonly scheme?: string;
  /** An IPv6 address keeps its brackets. */
  readonly host: string;
  readonly port?: string;
  readonly path: string;
}

const MAX_ENDPOINT_CHARACTERS = 2048;
const HOST = /^(?:\[[0-9a-f:]+\]|(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?)$/;
/** gRPC reads `unix:4317` as a socket's path, not as a host and port. */
const GRPC_RESOLVERS = ['unix', 'unix-abstract', 'dns', 'passthrough', 'xds'];

/** For what `readEndpoint` and `readBaseEndpoint` return. Far quicker than `URL`, which counts in a fan-out. */
export function splitEndpoint(stored: string): Endpoint {
  const [, scheme, host = '', port, path = ''] =
    /^(?:(https?):\/\/)?(\[[^\]]*\]|[^:/]*)(?::(\d+))?(.*)$/.exec(stored) ?? [];
  return { scheme, host, port, path };
}

/** The text is never quoted back: it may hold a password, or be a token saved under the wrong key. */
export function readEndpoint(key: string, text: string): string {
  refuseOddText(key, text);
  const hasScheme = /^https?:\/\//i.test(text);
  if (!hasScheme && /^[a-z][\w+-]*:(?!\d+(?:\/|$))|^https?\/\/|:\/\//i.test(text)) {
    throw invalid(key, 'must be an http or https URL, such as https://otlp.example.com.');
  }
  const url = URL.parse(hasScheme ? text : `https://${text}`);
  if (!url || !HOST.test(url.hostname) || url.port === '0' || GRPC_RESOLVERS.includes(url.hostname)) {
    throw invalid(key, 'has no valid host and port. Write a URL such as https://otlp.example.com:4318.');
  }
  const path = url.pathname === '/' ? '' : url.pathname;
  // Escaping lengthens it, and what is stored must be fit to be saved again.
  refuseOverlong(key, url.origin + path);
  if (hasScheme) return url.origin + path;
  if (path !== '' || text.startsWith('/'))
    throw invalid(key, 'has a path but no scheme. Add https:// in front.');
  // `URL` drops 443, but with no scheme to imply it the port has to stay.
  return /:0*443\/?$/.test(text) ? `${url.hostname}:443` : url.host;
}

/** A URL to which each signal's path is appended. */
export function readBaseEndpoint(key: string, text: string): string {
  const endpoint = readEndpoint(key, text).replace(/\/+$/, '');
  const [, base, signal] = /^(.*[^/])\/+v1\/(traces|metrics|logs)$/i.exec(endpoint) ?? [];
  if (!base?.includes('//') || signal === undefined) return endpoint;
  const name = signal.toLowerCase() as Signal;
  const signalKey = keyOf(`${name}Endpoint`, parseKey(key)?.backend ?? DEFAULT_BACKEND);
  throw invalid(
    key,
    `ends in /v1/${name}, which the collector adds itself. Use ${base}, or set ${signalKey} to send ${name} only.`,
  );
}

function refuseOverlong(key: string, text: string): void {
  if (text.length > MAX_ENDPOINT_CHARACTERS) {
    throw invalid(key, `is longer than the ${MAX_ENDPOINT_CHARACTERS} characters that a URL may have.`);
  }
}

function refuseOddText(key: string, text: string): void {
  refuseOverlong(key, text);
  refusePlaceholder(key, text);
  const advice = 'Endpoints are shown to everyone who can read the scope, so put credentials in headers.';
  if (text.includes('@')) throw invalid(key, `holds a user name or password. ${advice}`);
  if (/[?#]/.test(text)) throw invalid(key, `has a query string or fragment. ${advice}`);
  if (/[\s\p{C}\\]|,https?:/iu.test(text)) {
    throw invalid(key, 'must be one URL, without spaces, backslashes or invisible characters.');
  }
  if (/%(?![0-9a-f]{2})/i.test(text)) throw invalid(key, 'has a broken escape. Write % as %25.');
}
