import {
  type ChangeEvent,
  commandStream,
  type Entry,
  organizationIdOf,
  ownerOf,
  type Project,
  type WorkloadRef,
} from '@outfall/domain';
import { readStream } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/** A workload's project settings are kept as a scope of their own, with this one key. */
export const PROJECT_KEY = 'project';

/** Readers that are ahead of the projector share this checkpoint, so that each does not fold its backlog again. */
const READERS = 'readers';
/** Fewer are quicker folded again than noted. */
const MIN_NOTED_EVENTS = 50;

export function projectScopeId({
  databaseId,
  service = '',
}: Pick<WorkloadRef, 'databaseId' | 'service'>): string {
  return `${databaseId}/${service}`;
}

interface Row {
  readonly scope_id?: string;
  readonly key: string;
  readonly entry?: Entry & Project;
}

export type KeyVersion = Row & { readonly organization_id?: string; readonly position: number };

/**
 * Adds a row for each key that an event sets or unsets. A row is valid until the key's next one, so the fold
 * only ever inserts, and anyone may run it over any events, in any order, any number of times.
 */
export function foldKeyVersions(db: Db, events: readonly ChangeEvent[]): Promise<void> {
  return storeKeyVersions(db, keyVersionsOf(events));
}

export function keyVersionsOf(events: readonly ChangeEvent[]): KeyVersion[] {
  return events.flatMap((event) => {
    const place = { organization_id: organizationIdOf(event.stream), position: event.position };
    return rowsOf(event).map((row) => Object.assign(row, place));
  });
}

export async function storeKeyVersions(db: Db, rows: readonly KeyVersion[]): Promise<void> {
  if (rows.length === 0) return;
  await sql`
    insert into key_versions (organization_id, scope_id, key, position, entry)
    select * from json_to_recordset(${JSON.stringify(rows)}::json)
      as row (organization_id text, scope_id text, key text, position bigint, entry json)
    order by position
    on conflict do nothing
  `.execute(db);
}

function rowsOf(event: ChangeEvent): Row[] {
  const { type, data, streamversion: version } = event;
  if (type === 'outfall.project.updated.v1' || type === 'outfall.service.created.v1') {
    return [{ scope_id: projectScopeId(data), key: PROJECT_KEY, entry: { ...data.project, version } }];
  }
  if (type !== 'outfall.secrets.changed.v1') return [];
  const { organizationId, databaseId: scope_id = organizationId } = ownerOf(event);
  return [
    ...data.set.map(({ key, ...known }) => ({ scope_id, key, entry: { version, ...known } })),
    ...data.unset.map((key) => ({ scope_id, key })),
  ];
}

/**
 * Folds whatever the projector has not reached yet, so that a read never waits for it or for Kafka.
 * Answers with a position up to which the organization's keys are now complete.
 */
export async function indexKeys(db: Db, organizationId: string): Promise<number> {
  const stream = commandStream(organizationId);
  const { position, version, newest } = await db
    .selectFrom('log_head')
    .select(({ selectFrom }) => [
      'position',
      selectFrom('checkpoints')
        .select(({ fn }) => fn.max('version').as('version'))
        .where('consumer', 'in', ['projector', READERS])
        .where('stream', '=', stream)
        .as('version'),
      selectFrom('events')
        .select('version')
        .where('stream', '=', stream)
        .orderBy('version', 'desc')
        .limit(1)
        .as('newest'),
    ])
    .executeTakeFirstOrThrow();

  for (let after = version ?? 0; after < (newest ?? 0);) {
    const { events, more } = await readStream(db, stream, after);
    await foldKeyVersions(db, events as ChangeEvent[]);
    after = events.at(-1)?.streamversion ?? Infinity;
    if (!more && events.length < MIN_NOTED_EVENTS) break;
    await sql`
      insert into checkpoints (consumer, stream, version) values (${READERS}, ${stream}, ${after})
      on conflict (consumer, stream) do update set version = greatest(checkpoints.version, excluded.version)
    `.execute(db);
  }
  return position;
}

/** The same for each organization of which the projector may have something left: past its position, or parked. */
export async function indexFleetKeys(db: Db): Promise<void> {
  const { rows } = await sql<{ stream: string }>`
    select stream from checkpoints where consumer = 'projector' and retry_at is not null
    union (
      select stream from events
      where position > (select position from consumers where name = 'projector') and effect_key is null
      order by position
    )
  `.execute(db);
  for (const id of rows.flatMap(({ stream }) => organizationIdOf(stream) ?? [])) await indexKeys(db, id);
}
