import type { Event } from '@outfall/domain';
import { isChained, readStream } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type Host, messageOf, serviceCounter } from '@outfall/service-host';
import { sql } from 'kysely';
import { advanceCheckpoints, type Checkpoint, lockCheckpoints, park, unpark } from './checkpoints.ts';
import { isolate } from './isolate.ts';

/** The next events of one stream, in order and without a gap. */
export interface StreamRun {
  readonly after: Checkpoint;
  readonly events: readonly Event[];
}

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
  const streams = new Map<string, Event[]>();
  for (const event of events) streams.get(event.stream)?.push(event) ?? streams.set(event.stream, [event]);
  return [...streams].map(([stream, events]) => ({ stream, events, trusted }));
}

/** Turns delivery that may repeat, skip or garble events into each event once, in its stream's order. */
export function createDelivery(host: Host, handle: Handler): (offers: readonly Offer[]) => Promise<void> {
  const { db, service: consumer, logger } = host;
  const handled = serviceCounter(host, 'outfall_events_handled_total', 'Events that a consumer has handled.');

  async function deliver(offers: readonly Offer[]): Promise<void> {
    const { runs, committed } = await db.transaction().execute(async (trx) => {
      const runs = await nextRuns(trx, consumer, offers);
      if (runs.length === 0) return { runs };
      const committed = await handle(trx, runs);
      await advanceCheckpoints(
        trx,
        consumer,
        runs.flatMap(({ events }) => events.slice(-1)),
      );
      return { runs, committed };
    });
    for (const { events } of runs) handled.inc(events.length);
    committed?.();
  }

  return async (offers) => {
    if (offers.length === 0) return;
    await isolate(offers, deliver, async ({ stream }, err) => {
      logger.error({ err, stream }, 'Parked a stream; it will be tried again');
      await park(db, consumer, stream, messageOf(err));
    });
  };
}

async function nextRuns(trx: Db, consumer: string, offers: readonly Offer[]): Promise<StreamRun[]> {
  const inLog = await hashesInLog(trx, offers);
  // A stream that the log has never held must not even get a checkpoint.
  const real = new Map(
    offers.filter((offer) => offer.trusted || inLog.has(offer.stream)).map((o) => [o.stream, o]),
  );
  const runs: StreamRun[] = [];

  for (const after of await lockCheckpoints(trx, consumer, [...real.keys()])) {
    const offer = real.get(after.stream);
    if (!offer || after.parked) continue;
    const offered = offer.events.filter(({ streamversion }) => streamversion > after.version);
    if (offered.length === 0 && offer.events.length > 0) continue;

    const sound =
      offered[0]?.streamversion === after.version + 1 &&
      (offer.trusted || (inLog.get(after.stream) === offered.at(-1)?.hash && isChained(after.hash, offered)));
    const events = sound ? offered : await readStream(trx, after.stream, after.version);
    if (events.length > 0) runs.push({ after, events });
    else await unpark(trx, consumer, after.stream);
  }
  return runs;
}

/** For each untrusted offer, the hash that the log holds at its last version, or at the one nearest below. */
async function hashesInLog(db: Db, offers: readonly Offer[]): Promise<Map<string, string>> {
  const lasts = offers
    .filter(({ trusted }) => !trusted)
    .map(({ stream, events }) => ({ stream, version: events.at(-1)?.streamversion }));
  if (lasts.length === 0) return new Map();
  const { rows } = await sql<{ stream: string; hash: string }>`
    select last.stream, hash
    from json_to_recordset(${JSON.stringify(lasts)}::json) as last (stream text, version bigint),
    lateral (
      select hash from events where stream = last.stream and version <= last.version order by version desc limit 1
    ) held
  `.execute(db);
  return new Map(rows.map(({ stream, hash }) => [stream, hash]));
}
