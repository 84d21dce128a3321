import type { Span } from '@outfall/client';
import { formatDuration } from '@outfall/wording';

/** From the first start to the last end, in nanoseconds. */
export function extentOf(spans: readonly Span[]): { start: bigint; length: bigint } {
  let start = BigInt(spans[0]?.startTimeUnixNano ?? 0);
  let end = start;
  for (const span of spans) {
    const from = BigInt(span.startTimeUnixNano);
    const to = from + BigInt(span.durationNano);
    if (from < start) start = from;
    if (to > end) end = to;
  }
  return { start, length: end - start };
}

/** To three digits, which is all that a list has room for. */
export function roundedDuration(nanos: bigint): string {
  return formatDuration(BigInt(Number(Number(nanos).toPrecision(3))));
}
