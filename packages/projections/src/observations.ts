import type { Db } from '@outfall/migrations';
import { anyOf } from '@outfall/postgres';
import type { Observation } from '@outfall/runtime';
import { sql } from 'kysely';

export type Seen = Omit<Observation, 'intent'>;

/** What the restart worker last saw of each workload's pods. It is for display, and decides nothing. */
export async function saveObservations(db: Db, observations: ReadonlyMap<string, Seen>): Promise<void> {
  if (observations.size === 0) return;
  const rows = [...observations].map(([id, { phase, detail, pods }]) => ({
    id,
    seen: { phase, detail, pods },
  }));
  await sql`
    insert into observations (workload_id, observation)
    select * from json_to_recordset(${JSON.stringify(rows)}::json) as row (id text, seen json) order by id
    on conflict (workload_id) do update set observation = excluded.observation
    where observations.observation::text <> excluded.observation::text
  `.execute(db);
}

export async function readObservations(db: Db, ids: readonly string[]): Promise<ReadonlyMap<string, Seen>> {
  const rows = await db
    .selectFrom('observations')
    .selectAll()
    .where(sql<boolean>`workload_id = ${anyOf(ids)}`)
    .execute();
  return new Map(rows.map((row) => [row.workload_id, row.observation as Seen]));
}
