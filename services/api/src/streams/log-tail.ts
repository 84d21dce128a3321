import { setTimeout as sleep } from 'node:timers/promises';
import { LOG_CHANNEL, readHead } from '@outfall/event-store';
import { type History, readHistory } from '@outfall/projections';
import { type Host, type Loop, type Service, serviceCounter, startLoop } from '@outfall/service-host';
import pLimit from 'p-limit';
import type { Counter } from 'prom-client';
import { type Interest, readRound } from './read-round.ts';

export const STREAM_PAGE_EVENTS = 100;

/** Leaves most of the connection pool to requests, however many readers there are. */
const CONCURRENT_READS = 3;
/** Lets a burst gather into one round, and a reader that was catching up join. */
const GAP_MS = 20;
const POLL_MS = 1000;

interface Waiter extends Interest {
  resolve(page: History): void;
  reject(error: unknown): void;
}

/** Reads the end of the log once, for all of this replica's readers that have reached it. */
export class LogTail implements Service {
  readonly #host: Host;
  readonly #reads: Counter.Internal;
  readonly #inTurn = pLimit(CONCURRENT_READS);
  readonly #waiting = new Set<Waiter>();
  readonly #loop: Loop;
  readonly #unlisten: () => void;
  /** Where the latest round ends. Whoever waits has been given everything up to here. */
  #position = 0;

  constructor(host: Host) {
    this.#reads = serviceCounter(
      host,
      'outfall_stream_reads_total',
      'Reads of the history for event streams.',
    );
    this.#host = host;
    this.#loop = startLoop('tail', host.logger, () => this.#round());
    this.#unlisten = host.postgres.listen(LOG_CHANNEL, this.#loop.wake);
  }

  /** A page for one reader alone. */
  read({ scope, filters, after }: Interest, limit = STREAM_PAGE_EVENTS): Promise<History> {
    this.#reads.inc();
    return this.#inTurn(readHistory, this.#host.db, scope, { ...filters, after, limit });
  }

  /** For a reader that has caught up. It waits for events, or until `signal` aborts. */
  next(interest: Interest, signal: AbortSignal): Promise<History> {
    if (interest.after < this.#position) return this.read(interest);
    let leave: () => void;
    return new Promise<History>((resolve, reject) => {
      const waiter = { ...interest, resolve, reject };
      leave = () => {
        this.#waiting.delete(waiter);
        resolve({ events: [], more: false, through: interest.after });
      };
      signal.addEventListener('abort', leave);
      this.#waiting.add(waiter);
      this.#loop.wake();
    }).finally(() => signal.removeEventListener('abort', leave));
  }

  async stop(): Promise<void> {
    this.#unlisten();
    await this.#loop.stop();
  }

  async #round(): Promise<number> {
    if (this.#waiting.size === 0) {
      this.#position = 0;
      return POLL_MS;
    }
    const head = (await readHead(this.#host.db)).position;

    const waiters = [...this.#waiting];
    const oldest = waiters.reduce((least, { after }) => Math.min(least, after), head);
    const after = Math.max(oldest, Math.min(this.#position, head));
    const through = Math.min(head, after + STREAM_PAGE_EVENTS);
    this.#position = through;
    if (through === after) return POLL_MS;

    try {
      const pages = await readRound(this.#host.db, waiters, after, through);
      if (pages.size > 0) this.#reads.inc();
      for (const [waiter, events] of pages) {
        this.#waiting.delete(waiter);
        waiter.resolve({ events, more: false, through });
      }
    } catch (error) {
      for (const waiter of waiters) {
        this.#waiting.delete(waiter);
        waiter.reject(error);
      }
    }
    if (through < head) return 0;
    await sleep(GAP_MS);
    return POLL_MS;
  }
}
