import { type ChangeEvent, type Entry, ownerOf } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/**
 * Adds a row for each key that an event sets or unsets. A row is valid until the key's next one, so the fold
 * only ever inserts, and anyone may run it over any events, in any order, any number of times.
 */
export async function foldKeyVersions(db: Db, events: readonly ChangeEvent[]): Promise<void> {
  const rows = events.flatMap((event) => {
    if (event.type !== 'outfall.secrets.changed.v1') return [];
    const { position, streamversion: version, data } = event;
    const { organizationId, databaseId: scope_id = organizationId } = ownerOf(event);
    return [
      ...data.set.map(({ key, ...known }) => ({ scope_id, key, position, entry: { ...known, version } })),
      ...data.unset.map((key) => ({ scope_id, key, position })),
    ];
  });
  if (rows.length === 0) return;
  await sql`
    insert into key_versions (scope_id, key, position, entry)
    select * from json_to_recordset(${JSON.stringify(rows)}::json)
      as row (scope_id text, key text, position bigint, entry json)
    on conflict do nothing
  `.execute(db);
}

export interface ScopeAt {
  readonly scopeId: string;
  readonly position: number;
}

export type SecretsAt = (scope: ScopeAt) => ReadonlyMap<string, Entry>;

/** Several scopes' keys, each as of a position. It hops from key to key in the index, however long their history. */
export async function readSecretsAt(db: Db, scopes: readonly ScopeAt[]): Promise<SecretsAt> {
  const wanted = new Map(scopes.map((scope) => [idOf(scope), scope]));
  const { rows } = await sql<ScopeAt & { key: string; entry: Entry }>`
    with recursive keys as (
      select "scopeId", position, ''::text collate "C" as key
      from json_to_recordset(${JSON.stringify([...wanted.values()])}::json) as scope ("scopeId" text, position bigint)
      union all
      select "scopeId", position, next.key from keys, lateral (
        select key from key_versions where scope_id = keys."scopeId" and key > keys.key order by key limit 1
      ) next
    )
    select keys.*, entry from keys, lateral (
      select entry from key_versions
      where scope_id = keys."scopeId" and key = keys.key and position <= keys.position
      order by position desc limit 1
    ) newest
    where entry is not null
  `.execute(db);

  const found = new Map<string, Map<string, Entry>>();
  for (const row of rows) found.set(idOf(row), (found.get(idOf(row)) ?? new Map()).set(row.key, row.entry));
  return (scope) => found.get(idOf(scope)) ?? new Map();
}

function idOf({ scopeId, position }: ScopeAt): string {
  return `${scopeId}@${position}`;
}
