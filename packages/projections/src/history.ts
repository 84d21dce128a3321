import type { Event } from '@outfall/domain';
import {
  type EventQuery,
  PAGE_EVENTS,
  type Page,
  positionAt,
  readAhead,
  readHead,
  readPage,
} from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import { type HistoryFilters, matching } from './history-filters.ts';
import { pathsTo } from './history-paths.ts';
import { reached } from './history-reach.ts';
import { narrowest, type Path, positionsAlong, type Range } from './history-runs.ts';
import { indexFleetKeys, indexKeys } from './key-versions.ts';
import type { ScopeIds } from './workloads.ts';

/** The fleet's log is read in order if one event in this many matches, and else organization by organization. */
const COMMON = 10;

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

export interface History extends Page<Event> {
  /** When reading forwards: nothing up to this position has been left out. */
  readonly through: number;
}

/** A database's history has the organization's changes that reached it. */
export async function readHistory(db: Db, scope: HistoryScope, query: HistoryQuery): Promise<History> {
  const { find, last } = await planSearch(db, scope, query);
  const { events, more } = await readPage(find(), { direction: directionOf(query), limit: query.limit });
  return { events, more, through: (more && events.at(-1)?.position) || Math.max(last, query.after ?? 0) };
}

/** Oldest first, a page at a time, as far as the log reached when it began. */
export async function* walkHistory<Row extends Pick<Event, 'position'>>(
  db: Db,
  scope: HistoryScope,
  filters: HistoryFilters,
  read: (page: EventQuery) => Promise<Page<Row>>,
): AsyncGenerator<Row[]> {
  const { find } = await planSearch(db, scope, { ...filters, after: 0, limit: Infinity });
  yield* readAhead(0, (after) => read(find(after, PAGE_EVENTS)));
}

interface Search {
  /** The newest position that it covers. */
  readonly last: number;
  find(after?: number, limit?: number): EventQuery;
}

async function planSearch(db: Db, scope: HistoryScope, query: HistoryQuery): Promise<Search> {
  const { after, before = Infinity, since, until } = query;
  const last = Math.min(await readableHead(db, scope, query), before - 1);
  const whole: Range = {
    after: Math.max(after ?? 0, since ? await positionAt(db, new Date(since.getTime() - 1)) : 0),
    through: Math.min(last, until ? await positionAt(db, until) : last),
    direction: directionOf(query),
    limit: query.limit,
  };
  const matches = sql<boolean>`${matching(query)} and ${belongsTo(scope)}`;
  const path = await choosePath(db, scope, query, whole);

  function find(from = 0, limit = whole.limit): EventQuery {
    const range = { ...whole, after: Math.max(whole.after, from), limit };
    const found = path
      ? sql<boolean>`position = any (${positionsAlong(path, matches, range)})`
      : sql<boolean>`position > ${range.after} and position <= ${range.through} and ${matches}`;
    return db.selectFrom('events').where(found);
  }
  return { last, find };
}

function directionOf({ after }: HistoryQuery): Range['direction'] {
  return after === undefined ? 'desc' : 'asc';
}

async function readableHead(db: Db, scope: ScopeIds, { key, backend }: HistoryFilters): Promise<number> {
  const { organizationId, databaseId } = scope;
  return organizationId && (databaseId ?? key ?? backend)
    ? indexKeys(db, organizationId)
    : (await readHead(db)).position;
}

/** Nothing where the log's own order will do, or where a filter brings an index of its own. */
async function choosePath(
  db: Db,
  scope: ScopeIds,
  filters: HistoryFilters,
  range: Range,
): Promise<Path | undefined> {
  if (filters.positions || filters.cause) return undefined;
  const paths = pathsTo(scope, filters);
  if (scope.organizationId === undefined && paths.length > 0) {
    if (await fillsSoon(db, filters, range)) return undefined;
    if (filters.key ?? filters.backend) await indexFleetKeys(db);
  }
  return narrowest(db, paths, range);
}

async function fillsSoon(db: Db, filters: HistoryFilters, range: Range): Promise<boolean> {
  const { after, through, direction, limit } = range;
  const span = COMMON * limit;
  if (through - after <= span) return true;
  const start = direction === 'asc' ? after : through - span;
  const { count } = await db
    .selectFrom('events')
    .select(sql<number>`count(*) filter (where ${matching(filters)})`.as('count'))
    .where('position', '>', start)
    .where('position', '<=', start + span)
    .executeTakeFirstOrThrow();
  return count >= limit;
}

export function belongsTo({
  organizationId,
  databaseId,
  deletedAt = Number.MAX_SAFE_INTEGER,
}: HistoryScope): RawBuilder<boolean> {
  if (organizationId === undefined) return sql`true`;
  if (databaseId === undefined) return sql`organization_id = ${organizationId}`;
  return sql`(scope_id = ${databaseId} or scope_id = ${organizationId} and position <= ${deletedAt} and ${reached(databaseId)})`;
}
