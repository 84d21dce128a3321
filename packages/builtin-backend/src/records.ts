import { z } from 'zod';

const nanoseconds = z
  .string()
  .regex(/^\d+$/)
  .describe('Nanoseconds, as a decimal string so that none is lost.');

const attributes = z
  .record(z.string(), z.unknown())
  .describe('Plain JSON values. An integer beyond 2^53 is a decimal string.');

export const SPAN_KINDS = ['UNSPECIFIED', 'INTERNAL', 'SERVER', 'CLIENT', 'PRODUCER', 'CONSUMER'] as const;
export const STATUS_CODES = ['UNSET', 'OK', 'ERROR'] as const;

export const spanSchema = z.object({
  traceId: z.string(),
  spanId: z.string(),
  parentSpanId: z.string().nullable(),
  name: z.string(),
  kind: z.enum(SPAN_KINDS),
  startTimeUnixNano: nanoseconds,
  endTimeUnixNano: nanoseconds,
  durationNano: nanoseconds,
  status: z.object({ code: z.enum(STATUS_CODES), message: z.string().nullable() }),
  attributes,
  events: z.array(z.object({ timeUnixNano: nanoseconds, name: z.string(), attributes })),
  scope: z.string().nullable(),
  resource: attributes,
});
export type Span = z.infer<typeof spanSchema>;

export const logRecordSchema = z.object({
  timeUnixNano: nanoseconds,
  severity: z.string().nullable(),
  body: z.string().describe('A structured body is given as JSON text.'),
  traceId: z.string().nullable(),
  spanId: z.string().nullable(),
  attributes,
  scope: z.string().nullable(),
  resource: attributes,
});
export type LogRecord = z.infer<typeof logRecordSchema>;

/** Zero where a clock went backwards. */
export function durationOf(startTimeUnixNano: string, endTimeUnixNano: string): string {
  const duration = BigInt(endTimeUnixNano) - BigInt(startTimeUnixNano);
  return String(duration > 0n ? duration : 0n);
}

const SEVERITIES = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL'];

/** The application's own word, else the name of the number's range. */
export function severityOf(text: string | undefined, number = 0): string | null {
  return text || (SEVERITIES[Math.floor((number - 1) / 4)] ?? null);
}

export function bodyOf(value: unknown): string {
  return typeof value === 'string'
    ? value
    : value === undefined || value === null
      ? ''
      : JSON.stringify(value);
}

/** A number where that is exact, else the digits. */
export function exactInteger(digits: string): number | string {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : digits;
}
