import { type Destination, DestinationTimeline, type EffectEvent, type Event } from '@outfall/domain';
import { PAGE_EVENTS, readPage } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type HistoryScope, walkHistory } from './history.ts';
import { readLeadIn } from './lead-in.ts';

export interface Period {
  readonly since?: Date;
  readonly until?: Date;
}

export interface DestinationInPeriod extends Omit<Destination, 'from' | 'asOf'> {
  /** Null if it began before the period. Only the whole history tells when. */
  readonly from: string | null;
  /** The position whose inputs first had it. Null when `from` is, for the same reason. */
  readonly asOf: number | null;
}

/** Every span of time in which a workload's pods had a host as a backend, and that overlaps the period. */
export async function readDestinations(
  db: Db,
  scope: HistoryScope,
  { since, until }: Period,
): Promise<DestinationInPeriod[]> {
  const timelines = new Map<string, DestinationTimeline>();
  const found: Destination[] = [];
  const keep = (destinations: readonly Destination[]): void => {
    for (const destination of destinations) {
      const before = since && destination.to !== null && new Date(destination.to) < since;
      if (!before && !(until && new Date(destination.from) > until)) found.push(destination);
    }
  };

  for await (const events of effectsFrom(db, scope, since)) {
    for (const event of events as EffectEvent[]) {
      const { id } = event.data.workload;
      const timeline = timelines.getOrInsertComputed(id, () => new DestinationTimeline());
      keep(timeline.add(event));
    }
  }
  for (const timeline of timelines.values()) keep(timeline.open());
  return found
    .sort((a, b) => a.from.localeCompare(b.from))
    .map((destination) =>
      since && new Date(destination.from) < since ? { ...destination, from: null, asOf: null } : destination,
    );
}

async function* effectsFrom(db: Db, scope: HistoryScope, since: Date | undefined): AsyncGenerator<Event[]> {
  const leadIn = since ? await readLeadIn(db, scope, since) : [];
  for (let start = 0; start < leadIn.length; start += PAGE_EVENTS)
    yield* walkHistory(db, {}, { positions: leadIn.slice(start, start + PAGE_EVENTS) }, readPage);
  yield* walkHistory(db, scope, { type: DestinationTimeline.TYPES, since }, readPage);
}
