import type { LogRecord, Span } from '@outfall/client';
import { formatDuration, gravityOf, spanTree } from '@outfall/wording';
import { align, type Columns } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';

const NANOS_PER_SECOND = 1_000_000_000n;
/** Past this, a tree stops indenting, or a long chain would print in quadratic space. */
const MAX_TREE_DEPTH = 32;
const STYLES = { error: 'red', warning: 'yellow', ordinary: 'dim' } as const;

export const SPAN_COLUMNS: Columns<Span> = {
  START: ({ startTimeUnixNano }) => paint('dim', formatTime(startTimeUnixNano)),
  TRACE: ({ traceId }) => traceId,
  DURATION: ({ durationNano }) => formatDuration(BigInt(durationNano)),
  NAME: ({ name }) => name,
  STATUS: errorOf,
};

export function formatTime(unixNano: string): string {
  const nanos = BigInt(unixNano);
  const seconds = new Date(Number(nanos / NANOS_PER_SECOND) * 1000).toISOString().slice(0, -'.000Z'.length);
  return `${seconds}.${`${nanos % NANOS_PER_SECOND}`.padStart(9, '0')}Z`;
}

/** Further lines of a body are indented, so that none can pass for a record of its own. */
export function logLines(records: readonly LogRecord[]): Text[] {
  return records.flatMap(({ timeUnixNano, severity, body }) => {
    const [first = '', ...rest] = body.trimEnd().replaceAll('\t', '    ').split(/\r?\n/);
    const level = (severity ?? '-').padEnd(5);
    const style = STYLES[gravityOf(severity)];
    return [
      [paint('dim', formatTime(timeUnixNano)), ' ', paint(style, level), ' ', first],
      ...rest.map((line) => `    ${line}`),
    ];
  });
}

/** Each span once, under its parent. One whose parent is elsewhere, as in a gateway, is a root. */
export function traceLines(spans: readonly Span[]): Text[] {
  const { first, rows: tree } = spanTree(spans);
  if (!first) return [];

  const start = BigInt(first.startTimeUnixNano);
  const rails: string[] = [];
  const branchOf = (depth: number, isLast: boolean): string => {
    if (depth === 0) return '';
    rails.length = Math.min(depth - 1, MAX_TREE_DEPTH);
    const branch = rails.join('') + (isLast ? '└─ ' : '├─ ');
    rails.push(isLast ? '   ' : '│  ');
    return branch;
  };
  const rows = tree.map(({ span, depth, isLast }) => [
    [paint('dim', branchOf(depth, isLast)), span.name],
    formatDuration(BigInt(span.durationNano)),
    paint('dim', `+${formatDuration(BigInt(span.startTimeUnixNano) - start)}`),
    errorOf(span),
  ]);
  return [`Trace ${first.traceId}, from ${formatTime(first.startTimeUnixNano)}`, ...align(rows)];
}

function errorOf({ status: { code, message } }: Span): Text {
  return code === 'ERROR' ? paint('red', message ? `ERROR ${message}` : 'ERROR') : '';
}
