const UNITS = [
  ['s', 9],
  ['ms', 6],
  ['µs', 3],
] as const;

/** In the largest unit that fits, and never rounded. */
export function formatDuration(nanos: bigint): string {
  const digits = `${nanos}`;
  const [unit, places] = UNITS.find(([, places]) => digits.length > places) ?? [];
  if (!places) return `${digits}ns`;
  return `${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0*$/, '') + unit;
}
