import { canonicalKey, DEFAULT_BACKEND, keysOfBackend } from '@outfall/domain';
import { type RawBuilder, sql } from 'kysely';
import { actorsNamed, type HistoryFilters } from './history-filters.ts';

/** With more, nearly every event matches one, and reading them in order is quicker than merging. */
const MAX_MERGED_TYPES = 8;

/** A way to reach events through an index that ends in `position`: one run of it for each of `values`. */
export interface Path {
  readonly table: 'events' | 'key_versions';
  /** The index's column before `position`. */
  readonly column: 'scope_id' | 'organization_id' | 'type' | 'actor' | 'key';
  readonly values: RawBuilder<unknown> | readonly string[];
  /** Its column before that one, for the indexes that start with the organization. */
  readonly organizationId?: string;
  readonly where?: RawBuilder<boolean>;
}

export interface Range {
  readonly after: number;
  readonly through: number;
  readonly direction: 'asc' | 'desc';
  readonly limit: number;
}

/** Picks the narrowest index that the filters allow, so that a rare match costs no more than a common one. */
export function organizationPaths(organizationId: string, filters: HistoryFilters): Path[] {
  const { database, key, backend, actor, type } = filters;
  const by = (column: Path['column'], values: readonly string[]): Path => ({
    table: column === 'key' ? 'key_versions' : 'events',
    organizationId,
    column,
    values,
  });
  if (key ?? backend) {
    const others = [
      'outfall.secrets.erased.v1',
      ...(backend === DEFAULT_BACKEND ? ['outfall.project.updated.v1'] : []),
    ];
    return [by('key', key ? [canonicalKey(key)] : keysOfBackend(backend ?? '')), by('type', others)];
  }
  if (database) return [{ table: 'events', column: 'scope_id', values: idsNamed(organizationId, database) }];
  if (type && type.length <= MAX_MERGED_TYPES) return [by('type', type)];
  if (actor) return [by('actor', actorsNamed(actor))];
  return [{ table: 'events', column: 'organization_id', values: [organizationId] }];
}

/** A name with no living database may be reserved, which only its saves tell. Those are too many to search always. */
function idsNamed(organizationId: string, database: string): RawBuilder<string[]> {
  const named = sql`select scope_id from events
    where organization_id = ${organizationId} and data ->> 'database' = ${database}`;
  return sql<string[]>`array(
    with lives as (${named} and type in ('outfall.database.created.v1', 'outfall.database.deleted.v1'))
    select scope_id from lives
    union ${named} and type = 'outfall.secrets.changed.v1'
      and not exists (select from lives group by scope_id having count(*) = 1))`;
}

/**
 * The positions of the first `limit` matches on each run. Its column is bounded from both sides and ordered by,
 * not compared for equality: that leaves the planner no choice but the index, whatever its statistics say.
 */
export function positionsAlong(
  paths: readonly Path[],
  matches: RawBuilder<boolean>,
  range: Range,
): RawBuilder<number> {
  const direction = sql.raw(range.direction);
  const runs = paths.map(({ table, column, values, organizationId, where = sql`true` }) => {
    const [lead, position] = [sql.ref(`${table}.${column}`), sql.ref(`${table}.position`)];
    return sql`
      select found.position from unnest(${values}::text[]) as run (value), lateral (
        select position from ${table === 'events' ? sql`events` : sql`key_versions join events using (position)`}
        where ${organizationId === undefined ? sql`true` : sql`${sql.ref(`${table}.organization_id`)} = ${organizationId}`}
          and ${lead} >= run.value and ${lead} <= run.value
          and ${position} > ${range.after} and ${position} <= ${range.through} and ${matches} and ${where}
        order by ${lead} ${direction}, ${position} ${direction} limit ${range.limit}
      ) found`;
  });
  return sql<number>`array(
    select distinct position from (${sql.join(runs, sql` union all `)}) found
    order by position ${direction} limit ${range.limit})`;
}
