import type { ReactNode } from 'react';

const CLOCK = {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  hourCycle: 'h23',
} as const;
const THIS_YEAR = new Intl.DateTimeFormat('en', CLOCK);
const ANY_YEAR = new Intl.DateTimeFormat('en', { ...CLOCK, year: 'numeric' });

/** In the reader's own zone, with UTC on hover. */
export function Time({ at }: { at: string | number }): ReactNode {
  const date = new Date(at);
  const format = date.getFullYear() === new Date().getFullYear() ? THIS_YEAR : ANY_YEAR;
  return (
    <time dateTime={date.toISOString()} title={date.toISOString()}>
      {format.format(date)}
    </time>
  );
}

export function epochMs(unixNano: string): number {
  return Number(BigInt(unixNano) / 1_000_000n);
}
