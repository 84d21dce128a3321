import { type Event, FLEET_URI } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { type HistoryFilters, type HistoryScope, walkHistory } from '@outfall/projections';
import { sql } from 'kysely';

/** An event in an export. Both additions are CloudEvents extensions. */
export type Exported = Event & {
  /** Says that the export leaves events out, by naming what it holds. */
  readonly partial?: string;
  /** The hash of the event before it in its stream, where the export leaves that one out on purpose. */
  readonly previoushash?: string;
};

export interface Selection {
  readonly uri: string;
  readonly scope: HistoryScope;
  readonly filters?: HistoryFilters;
}

/** Oldest first, a page at a time, with what it takes to verify each event. */
export async function* exportEvents(
  db: Db,
  { uri, scope, filters = {} }: Selection,
): AsyncGenerator<Exported[]> {
  const filtered = Object.values(filters).some((filter) => filter !== undefined);
  const partial = filtered ? `${uri} (filtered)` : uri;
  // Whole streams get no help across a gap, or a removed event would pass for one that was left out.
  const leavesGaps = ({ stream }: Event): boolean =>
    filtered || (scope.databaseId !== undefined && !stream.endsWith(scope.databaseId));

  for await (const events of walkHistory(db, scope, filters)) {
    if (partial === FLEET_URI) {
      yield events;
      continue;
    }
    const previous = await previousHashes(db, events.filter(leavesGaps));
    yield events.map((event) => ({ ...event, partial, previoushash: previous.get(event.position) }));
  }
}

async function previousHashes(db: Db, events: readonly Event[]): Promise<Map<number, string>> {
  if (events.length === 0) return new Map();
  const { rows } = await sql<{ position: number; hash: string }>`
    select position, (select hash from events where stream = event.stream and version = event.version - 1) as hash
    from events event where position = any (${events.map(({ position }) => position)}::bigint[]) and version > 1
  `.execute(db);
  return new Map(rows.map(({ position, hash }) => [position, hash]));
}
