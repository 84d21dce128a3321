import { type Backend, MASK, parseHeaders, type Route, type Secret, type Signal } from '@outfall/domain';
import { deliverySettings, type Queue } from './delivery.ts';
import { exporterId } from './destination.ts';
import type { CollectorInputs } from './inputs.ts';
import type { Component } from './pipeline.ts';

type Credentials = CollectorInputs['credentials'];

/** A gRPC server refuses messages over 4 MiB unless it is told otherwise. */
const GRPC_MESSAGE_BYTES = 4_000_000;

/** The collector measures a request as protobuf, even when it sends JSON, which is larger. */
const JSON_GROWTH = 6;

/** The exporter for one signal of a backend that a tenant added, if the backend takes that signal. */
export function backendExporter(
  backend: Backend,
  signal: Signal,
  credentials: Credentials,
  queue: Queue,
): Component | undefined {
  const route = backend.routes[signal];
  if (!route) return undefined;

  const shared = {
    compression: backend.compression,
    headers: headers(route, credentials),
    tls: route.tls ? tlsMaterial(backend, credentials) : { insecure: true },
    ...deliverySettings({
      queue,
      maxRequestBytes: maxRequestBytes(route),
      timeoutMs: backend.timeoutMs,
    }),
  };
  if (route.protocol === 'grpc') {
    return {
      id: exporterId('otlp_grpc', signal, backend.name),
      config: { endpoint: route.target, ...shared },
    };
  }
  const encoding = route.protocol === 'http/json' ? 'json' : 'proto';
  return {
    id: exporterId('otlp_http', signal, backend.name),
    config: { [`${signal}_endpoint`]: route.target, encoding, ...shared },
  };
}

function maxRequestBytes({ protocol, maxRequestBytes: cap }: Route): number | undefined {
  if (protocol === 'grpc') return Math.min(cap ?? Infinity, GRPC_MESSAGE_BYTES);
  return cap && protocol === 'http/json' ? Math.floor(cap / JSON_GROWTH) : cap;
}

function headers({ headers, protocol }: Route, credentials: Credentials): object {
  if (!headers) return {};
  const pairs =
    credentials === 'masked'
      ? headers.names.map((name) => [name, MASK] as const)
      : [...parseHeaders(credential(credentials, headers.key))].map(
          ([name, value]) => [name, value.reveal()] as const,
        );
  return Object.fromEntries(
    pairs.map(([name, value]) => [protocol === 'grpc' ? name.toLowerCase() : name, value]),
  );
}

function tlsMaterial({ pemKeys }: Backend, credentials: Credentials): object {
  const pem = (key: string): string =>
    credentials === 'masked' ? MASK : credential(credentials, key).reveal();
  return {
    ...(pemKeys.certificate && { ca_pem: pem(pemKeys.certificate) }),
    ...(pemKeys.clientCertificate && { cert_pem: pem(pemKeys.clientCertificate) }),
    ...(pemKeys.clientKey && { key_pem: pem(pemKeys.clientKey) }),
  };
}

function credential(credentials: ReadonlyMap<string, Secret>, key: string): Secret {
  const value = credentials.get(key);
  if (!value) throw new Error(`Cannot render the collector config without the value of ${key}.`);
  return value;
}
