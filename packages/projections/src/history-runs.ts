import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import { DATABASE_NAME } from './history-filters.ts';

/** A path with more entries than this is no better than any other, and counting on would cost more than it saves. */
const MAX_COUNTED = 1500;

type Values = RawBuilder<string[]> | readonly string[];

/** Stretches of an index that ends in `position`: one for each of `values`, in each of `within`. */
export interface Runs {
  /** The index's column before `position`. `key` is that of `key_versions`. */
  readonly column: 'scope_id' | 'organization_id' | 'type' | 'actor' | 'database' | 'key';
  /** Absent for the one run in which the column is null. */
  readonly values?: Values;
  /** Its column before that one, if it has one. */
  readonly within?: readonly [column: 'organization_id' | 'scope_id', values: Values];
}

/** A way to reach events. */
export type Path = readonly Runs[];

export interface Range {
  readonly after: number;
  readonly through: number;
  readonly direction: 'asc' | 'desc';
  readonly limit: number;
}

/** Counts, since the planner's statistics cannot tell what is rare in one scope. A tie goes to the first. */
export async function narrowest(db: Db, paths: readonly Path[], range: Range): Promise<Path | undefined> {
  if (paths.length < 2) return paths[0];
  const sizes = paths.map((path) => {
    const entries = entriesOf(path, { ...range, limit: MAX_COUNTED });
    return sql`(select count(*) from (${entries} limit ${MAX_COUNTED}) counted)`;
  });
  const { rows } = await sql<{ sizes: number[] }>`select array[${sql.join(sizes)}] as sizes`.execute(db);
  const counted = rows[0]?.sizes ?? [];
  return paths[counted.indexOf(Math.min(...counted))];
}

/** The positions of the first `limit` matches. */
export function positionsAlong(path: Path, matches: RawBuilder<boolean>, range: Range): RawBuilder<number[]> {
  return sql<number[]>`array(
    select distinct position from (${entriesOf(path, range, matches)}) found
    order by position ${sql.raw(range.direction)} limit ${range.limit})`;
}

/**
 * The first `limit` matches of each run. Its column is bounded from both sides and ordered by, not compared for
 * equality, and the filters and the limit are hidden from the planner: that leaves it no choice but the index,
 * whatever its statistics say. Such a scan would not stop at the range's far end, so what lies beyond it counts
 * as a match, and is dropped afterwards.
 */
function entriesOf(path: Path, range: Range, matches?: RawBuilder<boolean>): RawBuilder<unknown> {
  const direction = sql.raw(range.direction);
  const bounds = [sql`position > ${range.after}`, sql`position <= ${range.through}`];
  const [near, far] = range.direction === 'asc' ? bounds : bounds.reverse();
  const runs = path.map(({ column, values, within: [outer, groups] = [undefined, ['']] }) => {
    const table = column === 'key' ? 'key_versions' : 'events';
    const lead = column === 'database' ? DATABASE_NAME : sql.ref(`${table}.${column}`);
    const passes =
      matches && column === 'key'
        ? sql`(select ${matches} from events where position = key_versions.position)`
        : matches;
    return sql`
      select position from unnest(${groups}::text[]) as groups (id), unnest(${values ?? ['']}::text[]) as run (value),
      lateral (
        select position from ${sql.table(table)}
        where ${values ? sql`${lead} >= run.value and ${lead} <= run.value` : sql`${lead} is null`}
          and ${outer ? sql`${sql.ref(outer)} = groups.id` : sql`true`}
          and ${near} and case when ${far} then ${passes ?? sql`true`} else true end
        order by ${lead} ${direction}, position ${direction} limit (select ${range.limit}::bigint)
      ) entries where ${far}`;
  });
  return sql.join(runs, sql` union all `);
}
