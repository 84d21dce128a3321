import { type Destination, DestinationTimeline, type EffectEvent } from '@outfall/domain';
import { readPage } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type HistoryScope, walkHistory } from './history.ts';

export interface Period {
  readonly since?: Date;
  readonly until?: Date;
}

/** Every span of time in which a workload's pods had a host as a backend, and that overlaps the period. */
export async function readDestinations(
  db: Db,
  scope: HistoryScope,
  { since, until }: Period,
): Promise<Destination[]> {
  const timelines = new Map<string, DestinationTimeline>();
  const found: Destination[] = [];
  const keep = (destinations: readonly Destination[]): void => {
    for (const destination of destinations) {
      const before = since && destination.to !== null && new Date(destination.to) < since;
      if (!before && !(until && new Date(destination.from) > until)) found.push(destination);
    }
  };

  for await (const events of walkHistory(db, scope, { type: DestinationTimeline.TYPES }, readPage)) {
    for (const event of events as EffectEvent[]) {
      const { id } = event.data.workload;
      const timeline = timelines.get(id) ?? new DestinationTimeline();
      timelines.set(id, timeline);
      keep(timeline.add(event));
    }
  }
  for (const timeline of timelines.values()) keep(timeline.open());
  return found.sort((a, b) => a.from.localeCompare(b.from));
}
