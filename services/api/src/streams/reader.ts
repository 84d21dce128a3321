import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { StreamEnd } from '@outfall/contract';
import { type Caller, type ConsumerCheckpoint, type Event, formatCheckpoint } from '@outfall/domain';
import type { HistoryFilters, ScopeIds } from '@outfall/projections';
import { type LogTail, STREAM_PAGE_EVENTS } from './log-tail.ts';
import type { Interest } from './read-round.ts';

/** With one more event, all that a reader who has stopped reading holds. */
const MAX_BUFFER_BYTES = 512 * 1024;
const HEARTBEAT_MS = 15_000;
const MAX_STALL_MS = 60_000;
/** How long the last messages get to leave. */
const LINGER_MS = 200;
const RECONNECT_MS = 1000;

export const RESTORED: StreamEnd = { code: 'unavailable', detail: 'The log was restored. Connect again.' };
const INTERRUPTED: StreamEnd = { code: 'unavailable', detail: 'The stream broke off. Connect again.' };
const COMPLETE: StreamEnd = { code: 'complete', detail: 'The log ends here.' };

export interface Reading {
  readonly caller: Caller;
  readonly scope: ScopeIds;
  readonly filters: HistoryFilters;
  readonly start: ConsumerCheckpoint;
  /** It asked for a position of another epoch. */
  readonly rewound: boolean;
  readonly follow: boolean;
}

/** One response of server-sent events. */
export class Reader {
  readonly reading: Reading;
  readonly body = new PassThrough({ writableHighWaterMark: MAX_BUFFER_BYTES });
  /** The position up to which its token and its scope are known to stand. */
  confirmed: number;
  readonly #ending = new AbortController();
  readonly #hangUp: () => void;
  #after: number;
  #caughtUp = false;
  #limit = STREAM_PAGE_EVENTS;

  constructor(reading: Reading, confirmed: number, hangUp: () => void) {
    this.reading = reading;
    this.confirmed = confirmed;
    this.#hangUp = hangUp;
    this.#after = reading.start.position;
    this.body.on('close', () => this.end(INTERRUPTED));
  }

  async run(tail: LogTail): Promise<void> {
    const { start, rewound } = this.reading;
    const rewind = rewound ? `event: rewind\ndata: ${JSON.stringify(start)}\n` : '';
    // The id lets a reader that is cut off before its first event resume without a gap.
    this.body.write(`retry: ${RECONNECT_MS}\nid: ${formatCheckpoint(start)}\n${rewind}\n`);
    const heartbeat = setInterval(() => this.#hasRoom && this.body.write(':\n\n'), HEARTBEAT_MS);
    try {
      await this.#follow(tail);
      // Whoever outlives a scope gets its last event, the deletion.
      if (this.#end?.code === 'not_found') this.#send((await tail.read(this.#interest)).events);
    } finally {
      clearInterval(heartbeat);
      this.#close(this.#end ?? INTERRUPTED);
    }
  }

  /** The first cause counts. */
  end(cause: StreamEnd): void {
    this.#ending.abort(cause);
    if (this.#end?.code !== 'not_found') this.#close(cause);
  }

  /** Ends it without waiting for the reader to take what is left. */
  cut(): void {
    this.end(INTERRUPTED);
    setTimeout(this.#hangUp, LINGER_MS).unref();
  }

  get #end(): StreamEnd | undefined {
    return this.#ending.signal.reason;
  }

  get #hasRoom(): boolean {
    return this.body.writable && !this.body.writableNeedDrain;
  }

  get #interest(): Interest {
    return { scope: this.reading.scope, filters: this.reading.filters, after: this.#after };
  }

  async #follow(tail: LogTail): Promise<void> {
    const { signal } = this.#ending;
    while (!signal.aborted) {
      await this.#sendPage(tail);
      if (this.body.writableNeedDrain && !signal.aborted) await this.#drain();
      if (this.#caughtUp && !this.reading.follow) this.end(COMPLETE);
    }
  }

  /** What does not fit is dropped, and read again later in a page that is smaller. */
  async #sendPage(tail: LogTail): Promise<void> {
    const limit = this.#caughtUp ? STREAM_PAGE_EVENTS : this.#limit;
    const { events, through, more } = await (this.#caughtUp
      ? tail.next(this.#interest, this.#ending.signal)
      : tail.read(this.#interest, limit));
    const sent = this.#send(events);
    const whole = sent === events.length;
    if (whole) this.#after = through;
    this.#caughtUp = whole && !more;
    this.#limit = whole ? Math.min(2 * limit, STREAM_PAGE_EVENTS) : Math.max(sent, 1);
  }

  /** Answers with how many there was room for. */
  #send(events: readonly Event[]): number {
    const { epoch } = this.reading.start;
    for (const [index, event] of events.entries()) {
      if (event.epoch > epoch) this.end(RESTORED);
      if (!this.#hasRoom) return index;
      const { position } = event;
      this.#after = position;
      this.body.write(`id: ${formatCheckpoint({ position, epoch })}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    return events.length;
  }

  async #drain(): Promise<void> {
    const stalled = setTimeout(() => this.end(INTERRUPTED), MAX_STALL_MS);
    await once(this.body, 'drain', { signal: this.#ending.signal }).catch(() => {});
    clearTimeout(stalled);
  }

  #close(cause: StreamEnd): void {
    if (!this.body.writable) return;
    this.body.end(`event: end\ndata: ${JSON.stringify(cause)}\n\n`);
    setTimeout(this.#hangUp, cause === COMPLETE ? MAX_STALL_MS : LINGER_MS).unref();
  }
}
