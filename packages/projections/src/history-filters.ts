import { canonicalKey, DEFAULT_BACKEND, keysOfBackend } from '@outfall/domain';
import { type RawBuilder, sql } from 'kysely';

export interface HistoryFilters {
  /** By name, so it finds deleted databases and earlier namesakes too. */
  readonly database?: string;
  readonly key?: string;
  readonly backend?: string;
  readonly actor?: string;
  readonly type?: readonly string[];
  readonly since?: Date;
  readonly until?: Date;
  readonly positions?: readonly number[];
  /** Only the effects of the command at this position. */
  readonly cause?: number;
}

/** From the event's subject, in the words of the index `events_database`. */
export const DATABASE_NAME: RawBuilder<string> = sql<string>`(split_part(split_part(subject, ':', 3), '/', 1) collate "C")`;

export function matching(filters: HistoryFilters): RawBuilder<boolean> {
  const { database, key, backend, actor, type, since, until, positions, cause } = filters;
  const conditions = [
    database && sql`${DATABASE_NAME} = ${database}`,
    key && namesKey([canonicalKey(key)]),
    backend &&
      sql`(${namesKey(keysOfBackend(backend))} or ${backend === DEFAULT_BACKEND} and type = 'outfall.project.updated.v1')`,
    actor && sql`actor = any (${actorsNamed(actor)}::text[])`,
    type && sql`type = any (${type}::text[])`,
    since && sql`time >= ${since}`,
    until && sql`time <= ${until}`,
    positions && sql`position = any (${positions}::bigint[])`,
    cause && sql`effect_key is not null and (data -> 'causes')::jsonb @> ${`[${cause}]`}::jsonb`,
  ];
  return sql<boolean>`${sql.join([sql`true`, ...conditions.filter(Boolean)], sql` and `)}`;
}

export function actorsNamed(name: string): string[] {
  return [...new Set([name, name.toLowerCase(), `token:${name}`, `outfall:${name.toLowerCase()}`])];
}

function namesKey(keys: readonly string[]): RawBuilder<boolean> {
  return sql<boolean>`case type
    when 'outfall.secrets.changed.v1' then
      (data -> 'unset')::jsonb ?| ${keys}::text[]
      or exists (select from json_array_elements(data -> 'set') where value ->> 'key' = any (${keys}::text[]))
    when 'outfall.secrets.erased.v1' then data ->> 'key' = any (${keys}::text[])
    else false
  end`;
}
