import type { Event } from '@outfall/domain';
import { type EventQuery, readEvents, readHead } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import { type HistoryFilters, matching } from './history-filters.ts';
import { indexKeys } from './key-versions.ts';
import type { ScopeIds } from './workloads.ts';

export interface HistoryScope extends ScopeIds {
  /** For a deleted database: the position of its deletion, after which no change can have reached it. */
  readonly deletedAt?: number;
}

export interface HistoryQuery extends HistoryFilters {
  /** Read forwards from this position. Without it, the newest come first. */
  readonly after?: number;
  readonly before?: number;
  readonly limit: number;
}

export interface History {
  readonly events: Event[];
  /** When reading forwards: nothing up to this position has been left out. */
  readonly through: number;
}

/** The one place that says which events a scope has. A database has the organization's changes that reached it. */
export async function readHistory(db: Db, scope: HistoryScope, query: HistoryQuery): Promise<History> {
  const { organizationId, databaseId, deletedAt = Infinity } = scope;
  const { after, before = Infinity, limit } = query;
  // Every part stops at the same position, or a page could hold an event and miss an earlier one.
  const head =
    organizationId && databaseId ? await indexKeys(db, organizationId) : (await readHead(db)).position;
  const last = Math.min(head, before - 1);

  const all = db
    .selectFrom('events')
    .where('position', '>', after ?? 0)
    .where(matching(query));
  const page = (part: EventQuery, through = last): Promise<Event[]> =>
    readEvents(
      part
        .where('position', '<=', through)
        .orderBy('position', after === undefined ? 'desc' : 'asc')
        .limit(limit),
    );

  let events: Event[];
  if (organizationId === undefined) events = await page(all);
  else if (databaseId === undefined) events = await page(all.where('organization_id', '=', organizationId));
  else {
    const inherited = all.where('scope_id', '=', organizationId).where(reached(databaseId));
    const parts = await Promise.all([
      page(all.where('scope_id', '=', databaseId)),
      page(inherited, Math.min(last, deletedAt)),
    ]);
    const direction = after === undefined ? -1 : 1;
    events = parts
      .flat()
      .sort((a, b) => direction * (a.position - b.position))
      .slice(0, limit);
  }
  return { events, through: events[limit - 1]?.position ?? Math.max(last, after ?? 0) };
}

/** Oldest first, a page at a time, as far as the log reached when it began. */
export async function* walkHistory(
  db: Db,
  scope: HistoryScope,
  filters: HistoryFilters = {},
): AsyncGenerator<Event[]> {
  const before = (await readHead(db)).position + 1;
  const limit = 1000;
  for (let after = 0; ; ) {
    const { events, through } = await readHistory(db, scope, { ...filters, after, before, limit });
    if (events.length > 0) yield events;
    if (events.length < limit) return;
    after = through;
  }
}

/** A save reached the database if it has a key that the database did not override at the time. */
function reached(databaseId: string): RawBuilder<boolean> {
  return sql<boolean>`
    position > (select min(position) from events where scope_id = ${databaseId}) and case type
      when 'outfall.secrets.changed.v1' then exists (
        select from (
          select value ->> 'key' as key from json_array_elements(data -> 'set')
          union all select json_array_elements_text(data -> 'unset')
        ) changed
        where (
          select entry from key_versions
          where scope_id = ${databaseId} and key = changed.key and position < events.position
          order by position desc limit 1
        ) is null
      )
      else type in ('outfall.plan.changed.v1', 'outfall.rollout.requested.v1', 'outfall.organization.deleted.v1')
    end`;
}
