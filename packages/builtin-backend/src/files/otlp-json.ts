import { STORED_TIME_KEY } from '@outfall/collector-config';
import {
  bodyOf,
  durationOf,
  exactInteger,
  type LogRecord,
  SPAN_KINDS,
  type Span,
  STATUS_CODES,
  severityOf,
} from '../records.ts';

// OTLP's JSON as the collector writes it: defaults left out, enums as numbers, 64-bit integers as strings.

interface AnyValue {
  stringValue?: string;
  boolValue?: boolean;
  intValue?: string;
  doubleValue?: number | string;
  bytesValue?: string;
  arrayValue?: { values?: AnyValue[] };
  kvlistValue?: { values?: KeyValue[] };
}

interface KeyValue {
  key?: string;
  value?: AnyValue;
}

interface Attributed {
  attributes?: KeyValue[];
}

interface OtlpSpan extends Attributed {
  traceId?: string;
  spanId?: string;
  parentSpanId?: string;
  name?: string;
  kind?: number;
  startTimeUnixNano?: string;
  endTimeUnixNano?: string;
  status?: { code?: number; message?: string };
  events?: (Attributed & { timeUnixNano?: string; name?: string })[];
}

interface OtlpLogRecord extends Attributed {
  timeUnixNano?: string;
  observedTimeUnixNano?: string;
  severityText?: string;
  severityNumber?: number;
  body?: AnyValue;
  traceId?: string;
  spanId?: string;
}

interface Scoped {
  scope?: { name?: string };
}

export interface OtlpBatch {
  resourceSpans?: { resource?: Attributed; scopeSpans?: (Scoped & { spans?: OtlpSpan[] })[] }[];
  resourceLogs?: { resource?: Attributed; scopeLogs?: (Scoped & { logRecords?: OtlpLogRecord[] })[] }[];
}

export function spansIn(batch: OtlpBatch): Span[] {
  return (batch.resourceSpans ?? []).flatMap((group) => {
    const resource = resourceOf(group.resource);
    return (group.scopeSpans ?? []).flatMap(({ scope, spans = [] }) =>
      spans.map(({ startTimeUnixNano = '0', endTimeUnixNano = startTimeUnixNano, ...span }) => ({
        traceId: span.traceId ?? '',
        spanId: span.spanId ?? '',
        parentSpanId: span.parentSpanId || null,
        name: span.name ?? '',
        kind: SPAN_KINDS[span.kind ?? 0] ?? 'UNSPECIFIED',
        startTimeUnixNano,
        endTimeUnixNano,
        durationNano: durationOf(startTimeUnixNano, endTimeUnixNano),
        status: {
          code: STATUS_CODES[span.status?.code ?? 0] ?? 'UNSET',
          message: span.status?.message || null,
        },
        attributes: plainMap(span.attributes),
        events: (span.events ?? []).map(({ timeUnixNano = '0', name = '', attributes }) => ({
          timeUnixNano,
          name,
          attributes: plainMap(attributes),
        })),
        scope: scope?.name || null,
        resource,
      })),
    );
  });
}

/** A record that has no time of its own gets `storedUnixNano`. */
export function logRecordsIn(batch: OtlpBatch, storedUnixNano: string): LogRecord[] {
  return (batch.resourceLogs ?? []).flatMap((group) => {
    const resource = resourceOf(group.resource);
    return (group.scopeLogs ?? []).flatMap(({ scope, logRecords = [] }) =>
      logRecords.map((record) => ({
        timeUnixNano: record.timeUnixNano ?? record.observedTimeUnixNano ?? storedUnixNano,
        severity: severityOf(record.severityText, record.severityNumber),
        body: bodyOf(plain(record.body)),
        traceId: record.traceId || null,
        spanId: record.spanId || null,
        attributes: plainMap(record.attributes),
        scope: scope?.name || null,
        resource,
      })),
    );
  });
}

function resourceOf({ attributes }: Attributed = {}): Record<string, unknown> {
  return plainMap(attributes?.filter(({ key }) => key !== STORED_TIME_KEY));
}

/** Keeps a value built to be deep from overflowing the stack of whoever reads or prints it. */
const MAX_DEPTH = 32;

function plainMap(pairs: KeyValue[] = [], depth = 0): Record<string, unknown> {
  return Object.fromEntries(pairs.map(({ key = '', value }) => [key, plain(value, depth)]));
}

function plain(value: AnyValue = {}, depth = 0): unknown {
  if (depth > MAX_DEPTH) return '[nested too deeply]';
  if (value.intValue !== undefined) return exactInteger(value.intValue);
  if (value.arrayValue) return (value.arrayValue.values ?? []).map((item) => plain(item, depth + 1));
  if (value.kvlistValue) return plainMap(value.kvlistValue.values, depth + 1);
  return value.stringValue ?? value.boolValue ?? value.doubleValue ?? value.bytesValue ?? null;
}
