import type { Event } from '@outfall/domain';
import { positionAt, readEvents, readHead } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import { creationOf } from './creation.ts';
import { type HistoryFilters, matching } from './history-filters.ts';
import { organizationPaths, type Path, positionsAlong, type Range } from './history-paths.ts';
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
  const { organizationId, databaseId } = scope;
  const { after, before = Infinity, since, until, limit } = query;
  const needsKeys = organizationId && (databaseId ?? query.key ?? query.backend);
  const head = needsKeys ? await indexKeys(db, organizationId) : (await readHead(db)).position;
  const direction = after === undefined ? 'desc' : 'asc';
  const last = Math.min(head, before - 1);
  const range = {
    after: Math.max(after ?? 0, since ? await positionAt(db, new Date(since.getTime() - 1)) : 0),
    through: Math.min(last, until ? await positionAt(db, until) : last),
    direction,
    limit,
  } as const;

  const found = db.selectFrom('events').where(within(scope, query, range));
  const events = await readEvents(found.orderBy('position', direction).limit(limit));
  return { events, through: events[limit - 1]?.position ?? Math.max(last, after ?? 0) };
}

function within(scope: HistoryScope, filters: HistoryFilters, range: Range): RawBuilder<boolean> {
  const { organizationId, databaseId } = scope;
  const matches = matching(filters);
  // The fleet has no index but the log's own order, and these two filters bring a narrower one.
  if (organizationId === undefined || filters.positions || filters.cause) {
    return sql`position > ${range.after} and position <= ${range.through} and ${matches} and ${belongsTo(scope)}`;
  }
  const paths: Path[] =
    databaseId === undefined
      ? organizationPaths(organizationId, filters)
      : [
          {
            table: 'events',
            column: 'scope_id',
            values: [databaseId, organizationId],
            where: belongsTo(scope),
          },
        ];
  return sql`position = any (${positionsAlong(paths, matches, range)})`;
}

function belongsTo({
  organizationId,
  databaseId,
  deletedAt = Number.MAX_SAFE_INTEGER,
}: HistoryScope): RawBuilder<boolean> {
  if (organizationId === undefined) return sql`true`;
  if (databaseId === undefined) return sql`organization_id = ${organizationId}`;
  return sql`(scope_id = ${databaseId} or scope_id = ${organizationId} and position <= ${deletedAt} and ${reached(databaseId)})`;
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
    position > ${creationOf(databaseId)} and case type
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
      else type in (
        'outfall.secrets.erased.v1', 'outfall.plan.changed.v1', 'outfall.rollout.requested.v1',
        'outfall.organization.deleted.v1'
      )
    end`;
}
