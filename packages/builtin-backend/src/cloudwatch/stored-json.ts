import { z } from 'zod';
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
import { nanosecondsOf } from '../selection.ts';

// AWS publishes no schema for what its OTLP intake stores, so all but a span's identity may be missing or odd.

const text = z.string().catch('');
const attributes = z.record(z.string(), z.unknown()).catch({});
const nanoseconds = z.union([z.int().nonnegative().transform(String), z.string().regex(/^\d+$/)]);
const origin = {
  attributes,
  scope: z.object({ name: text }).catch({ name: '' }),
  resource: z.object({ attributes }).catch({ attributes: {} }),
};

const storedSpan = z.object({
  ...origin,
  traceId: z.string(),
  spanId: z.string(),
  parentSpanId: text,
  name: text,
  kind: z.enum(SPAN_KINDS).catch('UNSPECIFIED'),
  startTimeUnixNano: nanoseconds,
  endTimeUnixNano: nanoseconds,
  status: z
    .object({ code: z.enum(STATUS_CODES).catch('UNSET'), message: text })
    .catch({ code: 'UNSET', message: '' }),
  events: z.array(z.object({ timeUnixNano: nanoseconds.catch('0'), name: text, attributes })).catch([]),
});

const storedLogRecord = z.object({
  ...origin,
  resource: z.object({ attributes }),
  timeUnixNano: nanoseconds.catch('0'),
  severityText: text,
  severityNumber: z.number().catch(0),
  body: z.unknown().optional(),
  traceId: text,
  spanId: text,
});

export function spanFrom(message: string): Span | undefined {
  const span = storedSpan.safeParse(exactJson(message)).data;
  return (
    span && {
      ...span,
      parentSpanId: span.parentSpanId || null,
      durationNano: durationOf(span.startTimeUnixNano, span.endTimeUnixNano),
      status: { code: span.status.code, message: span.status.message || null },
      scope: span.scope.name || null,
      resource: span.resource.attributes,
    }
  );
}

/** A message of another shape, such as one that CloudWatch cut short, becomes the body. */
export function logRecordFrom(message: string, timestampMs: number): LogRecord {
  const record =
    storedLogRecord.safeParse(exactJson(message)).data ??
    storedLogRecord.parse({ resource: {}, body: message });
  return {
    timeUnixNano: record.timeUnixNano === '0' ? String(nanosecondsOf(timestampMs)) : record.timeUnixNano,
    severity: severityOf(record.severityText, record.severityNumber),
    body: bodyOf(record.body),
    traceId: record.traceId || null,
    spanId: record.spanId || null,
    attributes: record.attributes,
    scope: record.scope.name || null,
    resource: record.resource.attributes,
  };
}

function exactJson(message: string): unknown {
  try {
    return JSON.parse(message, (_key, value, { source = '' }: { source?: string } = {}) =>
      /^-?\d+$/.test(source) ? exactInteger(source) : value,
    );
  } catch {
    return undefined;
  }
}
