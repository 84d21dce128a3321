import { type Protocol, SIGNALS, type Signal } from './backend.ts';
import { type Endpoint, splitEndpoint } from './endpoint.ts';
import { ifSet, type Setting, type Settings } from './settings.ts';

export const DEFAULT_PROTOCOL: Protocol = 'http/protobuf';

/** Where a backend's settings send one signal, whether or not that can work. */
export interface Destination extends Endpoint {
  readonly signal: Signal;
  readonly protocol: Protocol;
  readonly tls: boolean;
  /** `host:port`, the port spelled out. */
  readonly authority: string;
  readonly url: string;
  /** The settings that apply to this signal. */
  readonly from: { readonly endpoint: Setting; readonly protocol?: Setting; readonly headers?: Setting };
}

const SIGNAL_SETTINGS = SIGNALS.map(
  (signal) => [signal, `${signal}Endpoint`, `${signal}Protocol`, `${signal}Headers`] as const,
);

export function destinationsOf(settings: Settings): Destination[] {
  const destinations: Destination[] = [];
  for (const [signal, ownEndpoint, ownProtocol, ownHeaders] of SIGNAL_SETTINGS) {
    const endpoint = ifSet(settings[ownEndpoint]) ?? ifSet(settings.endpoint);
    if (endpoint === undefined) continue;
    const protocol = ifSet(settings[ownProtocol]) ?? ifSet(settings.protocol);
    const headers = ifSet(settings[ownHeaders]) ?? ifSet(settings.headers);
    const { scheme, host, port, path } = splitEndpoint(endpoint.text);
    // As the specification has it, a scheme outranks the insecure flag.
    const tls = scheme ? scheme === 'https' : settings.insecure?.text !== 'true';
    destinations.push({
      scheme,
      host,
      port,
      path,
      signal,
      protocol: (protocol?.text as Protocol | undefined) ?? DEFAULT_PROTOCOL,
      tls,
      authority: `${host}:${port ?? (tls ? 443 : 80)}`,
      url: endpoint === settings.endpoint ? `${endpoint.text}/v1/${signal}` : endpoint.text,
      from: { endpoint, protocol, headers },
    });
  }
  return destinations;
}

/** A database that empties the client key has opted out of the inherited certificate too. */
export function clientIdentity(settings: Settings): { certificate?: Setting; key?: Setting } {
  const key = ifSet(settings.clientKey);
  const optedOut =
    !key && settings.clientKey?.source === 'db' && settings.clientCertificate?.source === 'org';
  return { certificate: optedOut ? undefined : ifSet(settings.clientCertificate), key };
}
