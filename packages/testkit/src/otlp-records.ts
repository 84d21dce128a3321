/** Keys to values. Of a repeated key the last wins, as it does at most backends. */
export type Attributes = Record<string, unknown>;

interface Origin {
  readonly resource: Attributes;
  readonly scope: string;
  readonly scopeAttributes: Attributes;
}

export interface SpanRecord extends Origin {
  readonly traceId: string;
  readonly spanId: string;
  /** Empty for a root. */
  readonly parentSpanId: string;
  readonly name: string;
  readonly flags: number;
  readonly durationMs: number;
  readonly error: boolean;
  readonly statusMessage: string;
  readonly attributes: Attributes;
  readonly events: readonly { readonly name: string; readonly attributes: Attributes }[];
}

export interface LogRecord extends Origin {
  readonly body: unknown;
  readonly attributes: Attributes;
}

export interface MetricRecord extends Origin {
  readonly name: string;
  readonly type: 'gauge' | 'sum' | 'histogram' | undefined;
  readonly temporality: 'delta' | 'cumulative' | undefined;
  /** A histogram's value is its sum. */
  readonly points: readonly { readonly value: number; readonly attributes: Attributes }[];
}

export interface Records {
  readonly spans: readonly SpanRecord[];
  readonly logs: readonly LogRecord[];
  readonly metrics: readonly MetricRecord[];
}

// biome-ignore lint/suspicious/noExplicitAny: any field of the wire format may be absent, and only this file reads it
type Wire = any;

const STATUS_ERROR = 2;
const METRIC_TYPES = ['gauge', 'sum', 'histogram'] as const;
const TEMPORALITIES = [undefined, 'delta', 'cumulative'] as const;

/** Flattens an export request in OTLP's JSON shape, which is also a line of the built-in backend's files. */
export function readRecords(request: Wire): Records {
  return {
    spans: flatten(request.resourceSpans, 'scopeSpans', 'spans', readSpan),
    logs: flatten(request.resourceLogs, 'scopeLogs', 'logRecords', readLog),
    metrics: flatten(request.resourceMetrics, 'scopeMetrics', 'metrics', readMetric),
  };
}

function flatten<Item>(
  resources: Wire,
  scopes: string,
  items: string,
  read: (item: Wire, origin: Origin) => Item,
): Item[] {
  return (resources ?? []).flatMap((ofResource: Wire) =>
    (ofResource[scopes] ?? []).flatMap((ofScope: Wire) => {
      const origin = {
        resource: readAttributes(ofResource.resource?.attributes),
        scope: ofScope.scope?.name ?? '',
        scopeAttributes: readAttributes(ofScope.scope?.attributes),
      };
      return (ofScope[items] ?? []).map((item: Wire) => read(item, origin));
    }),
  );
}

function readSpan(span: Wire, origin: Origin): SpanRecord {
  return {
    traceId: readId(span.traceId),
    spanId: readId(span.spanId),
    parentSpanId: readId(span.parentSpanId),
    name: span.name ?? '',
    flags: span.flags ?? 0,
    durationMs: Number(BigInt(span.endTimeUnixNano ?? 0) - BigInt(span.startTimeUnixNano ?? 0)) / 1e6,
    error: span.status?.code === STATUS_ERROR,
    statusMessage: span.status?.message ?? '',
    attributes: readAttributes(span.attributes),
    events: (span.events ?? []).map(({ name, attributes }: Wire) => ({
      name,
      attributes: readAttributes(attributes),
    })),
    ...origin,
  };
}

function readLog(log: Wire, origin: Origin): LogRecord {
  return { body: readValue(log.body), attributes: readAttributes(log.attributes), ...origin };
}

function readMetric(metric: Wire, origin: Origin): MetricRecord {
  const type = METRIC_TYPES.find((name) => metric[name]);
  const data = type && metric[type];
  const points = (data?.dataPoints ?? []).map((point: Wire) => ({
    value: Number(point.asDouble ?? point.asInt ?? point.sum ?? 0),
    attributes: readAttributes(point.attributes),
  }));
  return {
    name: metric.name,
    type,
    temporality: TEMPORALITIES[data?.aggregationTemporality],
    points,
    ...origin,
  };
}

function readId(id: string | Uint8Array = ''): string {
  return typeof id === 'string' ? id : Buffer.from(id).toString('hex');
}

function readAttributes(pairs: Wire[] = []): Attributes {
  return Object.fromEntries(pairs.map(({ key, value }) => [key, readValue(value)]));
}

function readValue(value: Wire = {}): unknown {
  if (value.arrayValue) return (value.arrayValue.values ?? []).map(readValue);
  if (value.kvlistValue) return readAttributes(value.kvlistValue.values);
  if (value.intValue !== undefined) return Number(value.intValue);
  return value.stringValue ?? value.boolValue ?? value.doubleValue;
}
