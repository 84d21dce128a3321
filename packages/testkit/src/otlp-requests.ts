import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Signal } from '@outfall/domain';
import { encodeProtobuf } from './otlp-protobuf.ts';
import type { Attributes } from './otlp-records.ts';

// Requests in OTLP's JSON, for what no SDK would send or for more than one can send quickly.

const START_MS = Date.now();

export interface SpanSketch {
  readonly traceId?: string;
  readonly spanId?: string;
  readonly parentSpanId?: string;
  readonly name?: string;
  /** From an arbitrary moment, the same for all spans. */
  readonly startMs?: number;
  readonly durationMs?: number;
  /** The status message of a span that failed. */
  readonly error?: string;
  readonly flags?: number;
  readonly attributes?: readonly object[];
  readonly events?: readonly object[];
  readonly links?: readonly object[];
}

export interface Envelope {
  readonly resource?: readonly object[];
  readonly scope?: { readonly name?: string; readonly attributes?: readonly object[] };
  /** As SDKs do by default. Only the fields that tests look at are kept. */
  readonly protobuf?: boolean;
}

export function newTraceId(): string {
  return randomBytes(16).toString('hex');
}

export function newSpanId(): string {
  return randomBytes(8).toString('hex');
}

export function unixNano(epochMs: number): string {
  return `${epochMs}000000`;
}

export function anyValue(value: unknown): object {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === 'object') return { kvlistValue: { values: keyValues(value as Attributes) } };
  return typeof value === 'number' ? { intValue: value } : { stringValue: value };
}

export function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));
}

export function span({ startMs = 0, durationMs = 10, error, ...fields }: SpanSketch = {}): object {
  return {
    traceId: fields.traceId ?? newTraceId(),
    spanId: fields.spanId ?? newSpanId(),
    name: 'span',
    startTimeUnixNano: unixNano(START_MS + startMs),
    endTimeUnixNano: unixNano(START_MS + startMs + durationMs),
    ...(error !== undefined && { status: { code: 2, message: error } }),
    ...fields,
  };
}

export function logRecord(body: unknown, attributes: readonly object[] = []): object {
  return { timeUnixNano: unixNano(Date.now()), body: anyValue(body), attributes };
}

export function gauge(name: string, value: number, attributes: readonly object[] = []): object {
  return { name, gauge: { dataPoints: [{ asInt: value, timeUnixNano: unixNano(Date.now()), attributes }] } };
}

const FIELDS = {
  traces: ['resourceSpans', 'scopeSpans', 'spans'],
  logs: ['resourceLogs', 'scopeLogs', 'logRecords'],
  metrics: ['resourceMetrics', 'scopeMetrics', 'metrics'],
} as const;

/** Sends as an SDK does, again if the collector asks for that, and returns how often it had to. */
export async function send(
  url: string,
  signal: Signal,
  items: readonly object[],
  {
    resource = keyValues({ 'service.name': 'test' }),
    scope = { name: 'pixeltable' },
    protobuf,
  }: Envelope = {},
): Promise<number> {
  const [resources, scopes, list] = FIELDS[signal];
  const json = JSON.stringify({
    [resources]: [{ resource: { attributes: resource }, [scopes]: [{ scope, [list]: items }] }],
  });
  const body = protobuf ? encodeProtobuf(signal, json) : json;
  for (let retries = 0; ; retries++) {
    const response = await fetch(`${url}/v1/${signal}`, {
      method: 'POST',
      headers: { 'content-type': protobuf ? 'application/x-protobuf' : 'application/json' },
      body,
    });
    const answer = await response.text();
    if (response.ok) return retries;
    if (response.status !== 503) throw new Error(`The collector answered ${response.status}: ${answer}`);
    await sleep(250);
  }
}
