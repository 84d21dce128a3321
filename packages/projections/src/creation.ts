import { type RawBuilder, sql } from 'kysely';

/** The position that created a scope. Only saves can come earlier, while a database's name is reserved. */
export function creationOf(scopeId: string): RawBuilder<number> {
  return sql<number>`(
    select position from events
    where scope_id >= ${scopeId} and scope_id <= ${scopeId} and type <> 'outfall.secrets.changed.v1'
    order by scope_id, position limit 1)`;
}
