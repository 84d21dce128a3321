import { changedKeys } from '@outfall/domain';
import { stringify } from 'csv-stringify/sync';
import { type ExportRow, exportedEvent, exportedJson } from './export.ts';

const CSV_COLUMNS = [
  'position',
  'time',
  'actor',
  'type',
  'subject',
  'keys',
  'reason',
  'partial',
  'hash',
  'data',
];

/** Spreadsheets skip leading space and control characters, and take the full-width signs too. */
const FORMULA = /^[\s\p{Cc}]*[-=+@＝＋－＠]/u;

export async function* toJsonLines(pages: AsyncIterable<ExportRow[]>): AsyncGenerator<string> {
  for await (const rows of pages) yield `${rows.map(exportedJson).join('\n')}\n`;
}

/** For spreadsheets: a byte-order mark tells them the encoding, and no cell is a formula. */
export async function* toCsv(pages: AsyncIterable<ExportRow[]>): AsyncGenerator<string> {
  const options = {
    record_delimiter: 'windows',
    quoted_string: true,
    cast: { string: (text: string) => (FORMULA.test(text) ? `'${text}` : text) },
  } as const;
  yield stringify([CSV_COLUMNS], { ...options, bom: true });
  for await (const rows of pages) yield stringify(rows.map(cellsOf), options);
}

function cellsOf(row: ExportRow): unknown[] {
  const event = exportedEvent(row);
  const { position, time, actor, type, subject, partial, hash, data } = event;
  const keys = event.type === 'outfall.secrets.changed.v1' ? changedKeys(event.data).join(' ') : undefined;
  const reason = 'reason' in data ? data.reason : undefined;
  return [position, time, actor, type, subject, keys, reason, partial, hash, row.data];
}
