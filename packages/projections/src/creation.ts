import { type RawBuilder, sql } from 'kysely';

/**
 * The position that created a scope. Only saves can come earlier, while a database's name is reserved. The CASE
 * hides how rare other types are, or the planner would read the whole log for them.
 */
export function creationOf(scopeId: string | RawBuilder<string>): RawBuilder<number> {
  return sql<number>`(
    select position from events
    where scope_id >= ${scopeId} and scope_id <= ${scopeId}
      and case type when 'outfall.secrets.changed.v1' then false else true end
    order by scope_id, position limit 1)`;
}
