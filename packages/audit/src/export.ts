import { effectStream, FLEET_URI } from '@outfall/domain';
import { type EventRow, eventJson, eventOf, type Page, readRows } from '@outfall/event-store';
import type { Db, Schema } from '@outfall/migrations';
import { type HistoryFilters, type HistoryScope, walkHistory } from '@outfall/projections';
import { type SelectQueryBuilder, sql } from 'kysely';
import type { Exported, Extensions } from './verifier.ts';

export interface Selection {
  readonly uri: string;
  readonly scope: HistoryScope;
  readonly filters?: HistoryFilters;
}

/** An exported event before it is parsed. */
export type ExportRow = EventRow & { partial?: string; readonly previoushash?: string | null };

type Select<Selected> = (
  page: SelectQueryBuilder<Schema, 'events', object>,
) => SelectQueryBuilder<Schema, 'events', Selected>;

/** Oldest first, a page at a time, with what it takes to verify each event and whatever `select` adds. */
export function exportEvents<Selected extends object>(
  db: Db,
  { uri, scope, filters = {} }: Selection,
  select = ((page) => page) as Select<Selected>,
): AsyncGenerator<(ExportRow & Selected)[]> {
  const filtered = Object.values(filters).some((filter) => filter !== undefined);
  const partial = filtered ? `${uri} (filtered)` : uri;
  // Whole streams get no help across a gap, or a removed event would pass for one that was left out.
  const hasGaps = filtered ? sql`true` : scope.databaseId && sql`stream <> ${effectStream(scope.databaseId)}`;
  const previous = sql<string | null>`case when ${hasGaps} then (
    select hash from events earlier where earlier.stream = events.stream and earlier.version = events.version - 1
  ) end`;

  return walkHistory(db, scope, filters, async (page) => {
    const rows: Page<ExportRow & Selected> = await readRows(
      select(hasGaps ? page.select(previous.as('previoushash')) : page),
    );
    if (partial !== FLEET_URI) for (const row of rows.events) row.partial = partial;
    return rows;
  });
}

export function exportedEvent(row: ExportRow): Exported {
  return Object.assign(eventOf(row), extensionsOf(row));
}

export function exportedJson(row: ExportRow): string {
  return eventJson(row, extensionsOf(row));
}

function extensionsOf({ partial, previoushash }: ExportRow): Extensions | undefined {
  return partial === undefined ? undefined : { partial, previoushash: previoushash ?? undefined };
}
