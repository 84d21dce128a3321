import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { STORED_TIME_KEY } from '@outfall/collector-config';
import { namesIn, tolerating } from '@outfall/disk';
import type { z } from 'zod';
import type { TelemetryQuery } from '../builtin-backend.ts';
import { type LogRecord, logRecordSchema, type Span, spanSchema } from '../records.ts';
import { nanosecondsOf, Selection } from '../selection.ts';
import { linesFromEnd } from './lines-from-end.ts';
import { logRecordsIn, type OtlpBatch, spansIn } from './otlp-json.ts';

const MAX_LINE_BYTES = 32 * 1024 * 1024;

/** A read looks at least this far past its last find, for records from a clock that ran ahead. */
const LOOK_BACK_BYTES = 2 * 1024 * 1024;

/** A file's time is coarser than the clock. */
const FILE_TIME_ERROR_MS = 2_000;

const STAMP = `{"key":"${STORED_TIME_KEY}","value":{"intValue":"`;
const STAMP_DIGITS = 13;

interface Store<T> {
  readonly stem: string;
  /** Every batch starts with this. No text within one can, since its quotes are escaped. */
  readonly opening: string;
  readonly schema: z.ZodType<T>;
  recordsIn(batch: OtlpBatch, storedUnixNano: string): T[];
}

export const SPANS: Store<Span> = {
  stem: 'spans',
  opening: '{"resourceSpans":',
  schema: spanSchema,
  recordsIn: spansIn,
};
export const LOGS: Store<LogRecord> = {
  stem: 'logs',
  opening: '{"resourceLogs":',
  schema: logRecordSchema,
  recordsIn: logRecordsIn,
};

export async function readNewest<T extends Span | LogRecord>(
  directory: string,
  store: Store<T>,
  query: TelemetryQuery,
): Promise<T[]> {
  const selection = new Selection<T>(query);
  let fruitlessBytes = 0;
  for await (const { line, fileMs } of storedLines(directory, store.stem, query.since)) {
    const stampMs = stampOn(line);
    const storedUnixNano = nanosecondsOf(stampMs ?? fileMs);
    fruitlessBytes += line.length;
    if (query.trace === undefined || line.includes(query.trace)) {
      for (const record of recordsOn(line, store, String(storedUnixNano)).reverse()) {
        if (selection.offer(record)) fruitlessBytes = 0;
      }
    }
    // Old records prove nothing, as they may be a backfill. But what lies before this line was stored earlier.
    const isPastTheAnswer = stampMs === undefined ? selection.isFull : selection.excludes(storedUnixNano);
    if (isPastTheAnswer && fruitlessBytes > LOOK_BACK_BYTES) break;
  }
  return selection.oldestFirst();
}

/** When the collector stored the line. Read without parsing it, since a search for a trace parses few. */
function stampOn(line: Buffer): number | undefined {
  const at = line.indexOf(STAMP);
  if (at < 0) return undefined;
  return Number(line.toString('latin1', at + STAMP.length, at + STAMP.length + STAMP_DIGITS)) || undefined;
}

/** Skips what precedes the batch on its line: a write that a crash tore, or the blank that expiry left. A damaged batch has no records. */
function recordsOn<T>(line: Buffer, { opening, schema, recordsIn }: Store<T>, storedUnixNano: string): T[] {
  const start = line.lastIndexOf(opening);
  if (start < 0) return [];
  try {
    const records = recordsIn(JSON.parse(line.toString('utf8', start)), storedUnixNano);
    return records.filter((record) => schema.validate(record));
  } catch {
    return [];
  }
}

async function* storedLines(
  directory: string,
  stem: string,
  since: Date,
): AsyncGenerator<{ line: Buffer; fileMs: number }> {
  const seen = new Set<number>();
  for await (const name of namesNewestFirst(directory, stem)) {
    const file = await tolerating(open(join(directory, name)), 'ENOENT');
    if (!file) continue;
    try {
      const { ino, size, mtimeMs } = await file.stat();
      if (seen.has(ino) || mtimeMs + FILE_TIME_ERROR_MS < since.getTime()) continue;
      seen.add(ino);
      for await (const line of linesFromEnd(file, size, MAX_LINE_BYTES)) yield { line, fileMs: mtimeMs };
    } finally {
      await file.close();
    }
  }
}

/** Lists the rotated files only after the live one is read, so that a rotation in between hides nothing. */
async function* namesNewestFirst(directory: string, stem: string): AsyncGenerator<string> {
  yield `${stem}.jsonl`;
  yield* namesIn(directory)
    .filter((name) => name.startsWith(`${stem}-`))
    .sort()
    .reverse();
}
