// The console runs this file in a browser, so nothing that it imports may need Node.
import { PROTOCOLS, type Protocol, type Signal } from './backend.ts';

export interface ProviderRegion {
  readonly id: string;
  readonly label: string;
  readonly endpoint: string;
}

export interface ProviderField {
  readonly id: string;
  readonly label: string;
  /** To be asked for without echo. */
  readonly secret: boolean;
  readonly optional?: true;
}

/** In `value`, `{id}` stands for a field. A header whose optional field is left empty is not sent. */
export interface ProviderHeader {
  readonly name: string;
  readonly scheme?: 'Basic' | 'Bearer';
  readonly value: string;
  /** Sent with this signal alone. */
  readonly signal?: Signal;
}

/** Taken from each vendor's documentation, not from an account with it. */
export interface Provider {
  readonly id: string;
  readonly label: string;
  /** The backend's name unless the user picks another. */
  readonly backendName: string;
  /** The first is the default. With none, the user gives the endpoint. */
  readonly regions: readonly ProviderRegion[];
  /** A regular expression for the hosts by which a backend typed in by hand is recognised. */
  readonly hostPattern?: string;
  /** The path in which a pasted endpoint ends. */
  readonly endpointPath?: string;
  /** A field whose value names the region, and a regular expression that captures it. */
  readonly regionFrom?: { readonly field: string; readonly pattern: string };
  readonly fields: readonly ProviderField[];
  /** `any`: the field `headers` holds them, as `name=value` pairs. */
  readonly headers: readonly ProviderHeader[] | 'any';
  /** The first is the default. */
  readonly protocols: readonly Protocol[];
  readonly temporality?: 'delta';
  readonly maxRequestBytes?: Readonly<Record<Signal, number>>;
  /** Where to find the fields. */
  readonly steps: readonly string[];
  /** What the provider drops or needs. */
  readonly notes: readonly string[];
}

const KIB = 1024;
const MIB = 1024 * KIB;

function region(id: string, label: string, host: string): ProviderRegion {
  return { id, label, endpoint: `https://${host}` };
}

export const PROVIDERS: readonly Provider[] = [
  {
    id: 'grafana',
    label: 'Grafana Cloud',
    backendName: 'GRAFANA',
    regions: [],
    hostPattern: '\\.grafana\\.net',
    endpointPath: '/otlp',
    fields: [
      { id: 'instanceId', label: 'Instance ID', secret: false },
      { id: 'token', label: 'API token', secret: true },
    ],
    headers: [{ name: 'Authorization', scheme: 'Basic', value: '{instanceId}:{token}' }],
    protocols: ['http/protobuf'],
    steps: [
      'In the Grafana Cloud portal, open your stack and then its OpenTelemetry tile.',
      'Copy the OTLP endpoint and the instance ID, and generate a token there.',
    ],
    notes: ['Metrics stay cumulative, because Grafana may refuse delta sums.'],
  },
  {
    id: 'datadog',
    label: 'Datadog',
    backendName: 'DATADOG',
    regions: [
      region('us1', 'US1', 'otlp.datadoghq.com'),
      region('eu', 'EU', 'otlp.datadoghq.eu'),
      region('us3', 'US3', 'otlp.us3.datadoghq.com'),
      region('us5', 'US5', 'otlp.us5.datadoghq.com'),
      region('ap1', 'AP1', 'otlp.ap1.datadoghq.com'),
      region('ap2', 'AP2', 'otlp.ap2.datadoghq.com'),
    ],
    hostPattern: '\\.datadoghq\\.(?:com|eu)',
    fields: [{ id: 'apiKey', label: 'API key', secret: true }],
    headers: [{ name: 'dd-api-key', value: '{apiKey}' }],
    protocols: ['http/protobuf', 'http/json'],
    temporality: 'delta',
    // The cap on metrics counts compressed bytes. Applied before compression, it holds for any data.
    maxRequestBytes: { traces: 15 * MIB, metrics: 512 * KIB, logs: 5 * MIB },
    steps: [
      'Pick the region of the site that you sign in to.',
      'Under Organization Settings, open API Keys and create one. An application key will not do.',
    ],
    notes: ['Datadog takes delta metrics only, so the collector converts them.'],
  },
  {
    id: 'logfire',
    label: 'Pydantic Logfire',
    backendName: 'LOGFIRE',
    regions: [region('us', 'US', 'logfire-us.pydantic.dev'), region('eu', 'EU', 'logfire-eu.pydantic.dev')],
    hostPattern: '^logfire-\\w+\\.pydantic\\.dev',
    regionFrom: { field: 'token', pattern: '^pylf_v\\d+_([a-z]+)_' },
    fields: [{ id: 'token', label: 'Write token', secret: true }],
    headers: [{ name: 'Authorization', value: '{token}' }],
    protocols: ['http/protobuf', 'grpc'],
    steps: ["In your project's settings, open Write tokens and create one."],
    notes: ['Logfire drops summary metrics.'],
  },
  {
    id: 'honeycomb',
    label: 'Honeycomb',
    backendName: 'HONEYCOMB',
    regions: [region('us', 'US', 'api.honeycomb.io'), region('eu', 'EU', 'api.eu1.honeycomb.io')],
    hostPattern: '\\.honeycomb\\.io',
    fields: [
      { id: 'apiKey', label: 'Ingest API key', secret: true },
      { id: 'dataset', label: 'Dataset', secret: false, optional: true },
    ],
    headers: [
      { name: 'x-honeycomb-team', value: '{apiKey}' },
      { name: 'x-honeycomb-dataset', value: '{dataset}' },
    ],
    protocols: PROTOCOLS,
    steps: ["In your environment's settings, open API Keys and create an ingest key."],
    notes: [
      'Traces and logs go to a dataset named after the service.',
      'Classic accounts need the dataset, and some others need it for metrics.',
    ],
  },
  {
    id: 'newrelic',
    label: 'New Relic',
    backendName: 'NEWRELIC',
    regions: [
      region('us', 'US', 'otlp.nr-data.net'),
      region('eu', 'EU', 'otlp.eu01.nr-data.net'),
      region('fedramp', 'FedRAMP', 'gov-otlp.nr-data.net'),
    ],
    hostPattern: '\\.nr-data\\.net',
    fields: [{ id: 'apiKey', label: 'License key', secret: true }],
    headers: [{ name: 'api-key', value: '{apiKey}' }],
    protocols: ['http/protobuf', 'grpc'],
    maxRequestBytes: { traces: 999_999, metrics: 999_999, logs: 999_999 },
    steps: ['Open API keys from the user menu, and create one of the type Ingest - License.'],
    notes: ['New Relic prefers delta metrics, and takes the cumulative ones sent by default.'],
  },
  {
    id: 'axiom',
    label: 'Axiom',
    backendName: 'AXIOM',
    regions: [
      region('us', 'US East 1', 'us-east-1.aws.edge.axiom.co'),
      region('eu', 'EU Central 1', 'eu-central-1.aws.edge.axiom.co'),
    ],
    hostPattern: '\\.axiom\\.co',
    fields: [
      { id: 'token', label: 'API token', secret: true },
      { id: 'tracesDataset', label: 'Dataset for traces', secret: false },
      { id: 'metricsDataset', label: 'Dataset for metrics', secret: false },
      { id: 'logsDataset', label: 'Dataset for logs', secret: false },
    ],
    headers: [
      { name: 'Authorization', scheme: 'Bearer', value: '{token}' },
      { name: 'x-axiom-dataset', value: '{tracesDataset}', signal: 'traces' },
      { name: 'x-axiom-metrics-dataset', value: '{metricsDataset}', signal: 'metrics' },
      { name: 'x-axiom-dataset', value: '{logsDataset}', signal: 'logs' },
    ],
    protocols: ['http/protobuf'],
    steps: [
      'Create three datasets: for traces, for metrics and for logs.',
      'Under Settings, open API tokens and create one that may ingest into all three.',
    ],
    notes: ['Each signal needs a dataset of its own. Metrics are taken in protobuf only.'],
  },
  {
    id: 'otlp',
    label: 'Any OTLP endpoint',
    backendName: 'OTLP',
    regions: [],
    fields: [{ id: 'headers', label: 'Headers, as name=value pairs', secret: true, optional: true }],
    headers: 'any',
    protocols: PROTOCOLS,
    steps: ['Give the base URL, without /v1/traces, and the headers that the receiver asks for.'],
    notes: [],
  },
];

const HOST_PATTERNS = PROVIDERS.flatMap((provider) =>
  provider.hostPattern ? [{ provider, pattern: new RegExp(`${provider.hostPattern}\\.?$`) }] : [],
);

export function providerOfHost(host: string): Provider | undefined {
  return HOST_PATTERNS.find(({ pattern }) => pattern.test(host))?.provider;
}
