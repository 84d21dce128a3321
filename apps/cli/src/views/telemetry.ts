import type { LogRecord, Span } from '@outfall/client';
import { align, type Columns } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';

const NANOS_PER_SECOND = 1_000_000_000n;
const UNITS = [
  ['s', 9],
  ['ms', 6],
  ['µs', 3],
] as const;

/** Past this, a tree stops indenting, or a long chain would print in quadratic space. */
const MAX_TREE_DEPTH = 32;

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

/** In the largest unit that fits, and never rounded. */
export function formatDuration(nanos: bigint): string {
  const digits = `${nanos}`;
  const [unit, places] = UNITS.find(([, places]) => digits.length > places) ?? [];
  if (!places) return `${digits}ns`;
  return `${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0*$/, '') + unit;
}

/** Further lines of a body are indented, so that none can pass for a record of its own. */
export function logLines(records: readonly LogRecord[]): Text[] {
  return records.flatMap(({ timeUnixNano, severity, body }) => {
    const [first = '', ...rest] = body.trimEnd().replaceAll('\t', '    ').split(/\r?\n/);
    const level = (severity ?? '-').padEnd(5);
    const style = /^(error|fatal|crit)/i.test(level) ? 'red' : /^warn/i.test(level) ? 'yellow' : 'dim';
    return [
      [paint('dim', formatTime(timeUnixNano)), ' ', paint(style, level), ' ', first],
      ...rest.map((line) => `    ${line}`),
    ];
  });
}

/** Each span once, under its parent. One whose parent is elsewhere, as in a gateway, is a root. */
export function traceLines(spans: readonly Span[]): Text[] {
  const sorted = spans.toSorted((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)));
  const [first] = sorted;
  if (!first) return [];

  const start = BigInt(first.startTimeUnixNano);
  const rows = walk(sorted).map(({ span, branch }) => [
    [paint('dim', branch), span.name],
    formatDuration(BigInt(span.durationNano)),
    paint('dim', `+${formatDuration(BigInt(span.startTimeUnixNano) - start)}`),
    errorOf(span),
  ]);
  return [`Trace ${first.traceId}, from ${formatTime(first.startTimeUnixNano)}`, ...align(rows)];
}

/** Depth first. Ids come from the application, so they may repeat or form a loop. */
function walk(spans: readonly Span[]): { span: Span; branch: string }[] {
  const ids = new Set<string | null>(spans.map(({ spanId }) => spanId));
  const children = new Map<string | null, Span[]>();
  for (const span of spans) {
    const siblings = children.get(span.parentSpanId) ?? [];
    siblings.push(span);
    children.set(span.parentSpanId, siblings);
  }

  const branches = new Map<Span, string>();
  const roots = spans.filter(({ parentSpanId }) => !ids.has(parentSpanId));
  const stack = [...roots, ...spans].reverse().map((span) => ({ span, branch: '', indent: '' }));
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { span, branch, indent } = next;
    if (branches.has(span)) continue;
    branches.set(span, branch);
    for (const [index, child] of (children.get(span.spanId) ?? []).reverse().entries()) {
      const [fork, rail] = index === 0 ? ['└─ ', '   '] : ['├─ ', '│  '];
      stack.push({
        span: child,
        branch: indent + fork,
        indent: (indent + rail).slice(0, 3 * MAX_TREE_DEPTH),
      });
    }
    children.delete(span.spanId);
  }
  return [...branches].map(([span, branch]) => ({ span, branch }));
}

function errorOf({ status: { code, message } }: Span): Text {
  return code === 'ERROR' ? paint('red', message ? `ERROR ${message}` : 'ERROR') : '';
}
