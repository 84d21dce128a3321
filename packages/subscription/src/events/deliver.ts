import type { Event } from '@outfall/domain';
import { isChained, readStream } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type Host, messageOf, serviceCounter } from '@outfall/service-host';
import { isolate } from '../isolate.ts';
import { advanceCheckpoints, park, readCheckpoints, type StreamRun, unpark } from './checkpoints.ts';

/**
 * Its writes commit with the checkpoints, so each event takes effect once. It may answer with something
 * to do after that commit.
 */
export type Handler = (trx: Db, runs: readonly StreamRun[]) => Promise<(() => void) | undefined>;

/** What a transport offers for one stream. With no events, the stream is read from the log. */
export interface Offer {
  readonly stream: string;
  readonly events: readonly Event[];
  /** They were read from the log itself, and need no proof. */
  readonly trusted: boolean;
}

export function offersOf(events: readonly Event[], trusted: boolean): Offer[] {
  return [...Map.groupBy(events, ({ stream }) => stream)].map(([stream, events]) => ({
    stream,
    events,
    trusted,
  }));
}

/** Turns delivery that may repeat, skip or garble events into each event once, in its stream's order. */
export function createDelivery(host: Host, handle: Handler): (offers: readonly Offer[]) => Promise<void> {
  const { db, service: consumer, logger } = host;
  const handled = serviceCounter(host, 'outfall_events_handled_total', 'Events that a consumer has handled.');

  async function deliver(offers: readonly Offer[]): Promise<void> {
    const runs = await nextRuns(db, consumer, offers);
    if (runs.length === 0) return;
    const { taken, committed } = await db.transaction().execute(async (trx) => {
      const moved = await advanceCheckpoints(trx, consumer, runs);
      const taken = runs.filter(({ after }) => moved.has(after.stream));
      return { taken, committed: taken.length > 0 ? await handle(trx, taken) : undefined };
    });
    for (const { events } of taken) handled.inc(events.length);
    committed?.();
    // Whoever got to a stream first may have had less of it.
    if (taken.length < runs.length) await deliver(offers);
  }

  return async (offers) => {
    if (offers.length === 0) return;
    await isolate(offers, deliver, async ({ stream }, err) => {
      logger.error({ err, stream }, 'Parked a stream; it will be tried again');
      await park(db, consumer, stream, messageOf(err));
    });
  };
}

async function nextRuns(db: Db, consumer: string, offers: readonly Offer[]): Promise<StreamRun[]> {
  const byStream = new Map(offers.map((offer) => [offer.stream, offer]));
  const asked = offers.map(({ stream, events, trusted }) => ({
    stream,
    version: trusted ? undefined : events.at(-1)?.streamversion,
  }));
  const runs: StreamRun[] = [];

  for (const after of await readCheckpoints(db, consumer, asked)) {
    const { events: all, trusted } = byStream.get(after.stream) as Offer;
    // A stream that the log has never held must not even get a checkpoint.
    if (after.parked || !(trusted || after.inLog)) continue;
    const offered = all.filter(({ streamversion }) => streamversion > after.version);
    if (offered.length === 0 && all.length > 0) continue;

    const sound =
      offered[0]?.streamversion === after.version + 1 &&
      (trusted || (after.inLog === offered.at(-1)?.hash && isChained(after.hash, offered)));
    const events = sound ? offered : (await readStream(db, after.stream, after.version)).events;
    if (events.length > 0) runs.push({ after, events });
    else await unpark(db, consumer, after.stream);
  }
  return runs;
}
