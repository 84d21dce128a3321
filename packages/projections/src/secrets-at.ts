import type { Entry } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

export interface ScopeAt {
  readonly scopeId: string;
  readonly position: number;
}

export type SecretsAt = (scope: ScopeAt) => ReadonlyMap<string, Entry>;

/**
 * Several scopes' keys, each as of a position: those named in `only`, or else all. It hops from key to key in the
 * index, however long their history.
 */
export async function readSecretsAt(
  db: Db,
  scopes: readonly ScopeAt[],
  only?: readonly string[],
): Promise<SecretsAt> {
  const wanted = new Map(scopes.map((scope) => [idOf(scope), scope]));
  const asked = sql`json_to_recordset(${JSON.stringify([...wanted.values()])}::json) as scope ("scopeId" text, position bigint)`;
  const keys = only
    ? sql`select "scopeId", position, key from ${asked}, unnest(${only}::text[]) as key`
    : sql`
      select "scopeId", position, ''::text collate "C" as key from ${asked}
      union all
      select "scopeId", position, next.key from keys, lateral (
        select key from key_versions where scope_id = keys."scopeId" and key > keys.key order by key limit 1
      ) next`;
  const { rows } = await sql<ScopeAt & { key: string; entry: Entry }>`
    with recursive keys as (${keys})
    select keys.*, entry from keys, lateral (
      select entry from key_versions
      where scope_id = keys."scopeId" and key = keys.key and position <= keys.position
      order by position desc limit 1
    ) newest
    where entry is not null
  `.execute(db);

  const found = new Map<string, Map<string, Entry>>();
  for (const row of rows) found.getOrInsertComputed(idOf(row), () => new Map()).set(row.key, row.entry);
  return (scope) => found.get(idOf(scope)) ?? new Map();
}

function idOf({ scopeId, position }: ScopeAt): string {
  return `${scopeId}@${position}`;
}

/** The position at which a scope last set or unset a key. */
export async function lastChangeOf(db: Db, scopeId: string, key: string): Promise<number> {
  const { position } = await db
    .selectFrom('key_versions')
    .select(({ fn }) => fn.max<number | null>('position').as('position'))
    .where('scope_id', '=', scopeId)
    .where('key', '=', key)
    .executeTakeFirstOrThrow();
  return position ?? 0;
}
