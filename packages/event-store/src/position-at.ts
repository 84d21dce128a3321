import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/** The last position at or before a time, or 0. Times never fall along the log, so it is found by halving. */
export async function positionAt(db: Db, time: Date): Promise<number> {
  const { rows } = await sql<{ low: number }>`
    with recursive search (low, high) as (
      select 0::bigint, position from log_head
      union all
      select case when reached then middle else low end, case when reached then high else middle - 1 end
      from search, lateral (select (low + high + 1) / 2 as middle) halfway,
        lateral (select (select time <= ${time} from events where position = middle) as reached) probe
      where low < high
    )
    select max(low) as low from search
  `.execute(db);
  return rows[0]?.low ?? 0;
}
