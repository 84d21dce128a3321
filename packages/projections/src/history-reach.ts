import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import { creationOf } from './creation.ts';
import { indexKeys } from './key-versions.ts';

/** Asks whether an event of the organization's own scope is in the history of one of its databases. */
export interface Reach {
  readonly organizationId: string;
  readonly databaseId: string;
  readonly position: number;
}

/** Those that hold, in one statement however many databases there are. */
export async function keepReached<R extends Reach>(db: Db, asked: readonly R[]): Promise<R[]> {
  if (asked.length === 0) return [];
  for (const id of new Set(asked.map(({ organizationId }) => organizationId))) await indexKeys(db, id);
  const { rows } = await sql<{ holds: boolean }>`
    select (select ${reached(sql.ref('asked.id'))} from events where position = asked.at) as holds
    from unnest(
      ${asked.map(({ databaseId }) => databaseId)}::text[], ${asked.map(({ position }) => position)}::bigint[]
    ) with ordinality as asked (id, at, n)
    order by n
  `.execute(db);
  return asked.filter((_, index) => rows[index]?.holds);
}

/** A save reached the database if it has a key that the database did not override at the time. */
export function reached(databaseId: string | RawBuilder<string>): RawBuilder<boolean> {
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
