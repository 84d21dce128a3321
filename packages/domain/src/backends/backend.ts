export const SIGNALS = ['traces', 'metrics', 'logs'] as const;
export type Signal = (typeof SIGNALS)[number];

export const PROTOCOLS = ['http/protobuf', 'grpc', 'http/json'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export type Source = 'org' | 'db' | 'project' | 'default';

export const BUILTIN_BACKEND = 'CLOUDWATCH';
export const DEFAULT_BACKEND = 'default';

/** How one signal reaches a backend. Credentials appear as the keys that hold them. */
export interface Route {
  readonly protocol: Protocol;
  /** The signal's whole URL over HTTP; `host:port` over gRPC. */
  readonly target: string;
  readonly tls: boolean;
  readonly headers?: { readonly key: string; readonly names: readonly string[] };
  /** The most that the provider takes in one request, uncompressed. */
  readonly maxRequestBytes?: number;
  /** On the route of metrics to a provider that refuses anything cumulative. */
  readonly deltaOnly?: true;
}

/** A backend as a workload has it, after inheritance. It holds no credential. */
export interface Backend {
  readonly name: string;
  readonly active: boolean;
  /** Why an inactive backend cannot work, and what to do. */
  readonly problem?: string;
  /** Recognised from the endpoint's host. */
  readonly provider?: string;
  /** The base URL, if there is one. */
  readonly endpoint: string | null;
  readonly protocol: Protocol;
  readonly samplingRatio: number;
  readonly headerNames: readonly string[];
  /** Where each setting came from, such as `{ endpoint: 'org', samplingRatio: 'db' }`. */
  readonly sources: Readonly<Record<string, Source>>;
  /** Empty for an inactive backend, and for the built-in one, whose destination is the operator's choice. */
  readonly routes: Readonly<Partial<Record<Signal, Route>>>;
  readonly compression: 'gzip' | 'none';
  readonly timeoutMs?: number;
  readonly temporality: 'cumulative' | 'delta' | 'lowmemory';
  /** The keys that hold PEM text. */
  readonly pemKeys: {
    readonly certificate?: string;
    readonly clientCertificate?: string;
    readonly clientKey?: string;
  };
}
