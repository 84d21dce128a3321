import type { TelemetryQuery } from './builtin-backend.ts';
import { Newest } from './newest.ts';
import type { LogRecord, Span } from './records.ts';

export function nanosecondsOf(milliseconds: number): bigint {
  return BigInt(Math.floor(milliseconds)) * 1_000_000n;
}

/** The answer to a query, gathered from records that come roughly newest first. */
export class Selection<T extends Span | LogRecord> {
  readonly #newest: Newest<T>;
  readonly #since: bigint;
  readonly #trace: string | undefined;

  constructor(query: TelemetryQuery) {
    this.#newest = new Newest(query.tail);
    this.#since = nanosecondsOf(query.since.getTime());
    this.#trace = query.trace;
  }

  get isFull(): boolean {
    return this.#newest.isFull;
  }

  /** Whether nothing of this time or earlier can be part of the answer. */
  excludes(time: bigint): boolean {
    return time < this.#since || this.#newest.excludes(time);
  }

  /** False if the record cannot be part of the answer. */
  offer(record: T): boolean {
    if (this.#trace !== undefined && record.traceId !== this.#trace) return false;
    const time = endOf(record);
    return time >= this.#since && this.#newest.offer(time, record);
  }

  oldestFirst(): T[] {
    return this.#newest.oldestFirst().sort((a, b) => Number(startOf(a) - startOf(b)));
  }
}

/** A span is as new as its end, so that a long root is not cut off from the children it has just outlived. */
function endOf(record: Span | LogRecord): bigint {
  return BigInt('timeUnixNano' in record ? record.timeUnixNano : record.endTimeUnixNano);
}

function startOf(record: Span | LogRecord): bigint {
  return BigInt('timeUnixNano' in record ? record.timeUnixNano : record.startTimeUnixNano);
}
