import type { Event } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/** The last event of a stream that a consumer has handled. */
export interface Checkpoint {
  readonly stream: string;
  readonly version: number;
  readonly hash: string;
  readonly parked: boolean;
}

/** Locks in the order of the streams, so that two replicas cannot deadlock. */
export async function lockCheckpoints(
  trx: Db,
  consumer: string,
  streams: readonly string[],
): Promise<Checkpoint[]> {
  const { rows } = await sql<Checkpoint>`
    insert into checkpoints (consumer, stream)
    select ${consumer}, stream from unnest(${streams}::text[]) as stream order by stream
    on conflict (consumer, stream) do update set version = checkpoints.version
    returning stream, version, hash, coalesce(retry_at > now(), false) as parked
  `.execute(trx);
  return rows;
}

/** A stream that was parked stays due for a retry until it has caught up. */
export async function advanceCheckpoints(trx: Db, consumer: string, lasts: readonly Event[]): Promise<void> {
  const rows = lasts.map(({ stream, streamversion: version, hash }) => ({ stream, version, hash }));
  await sql`
    insert into checkpoints (consumer, stream, version, hash)
    select ${consumer}, * from json_to_recordset(${JSON.stringify(rows)}::json)
      as last (stream text, version bigint, hash text)
    on conflict (consumer, stream) do update set
      version = excluded.version, hash = excluded.hash, failures = 0, error = null,
      retry_at = case when checkpoints.retry_at is not null and exists (
        select from events where stream = excluded.stream and version = excluded.version + 1
      ) then checkpoints.retry_at end
  `.execute(trx);
}

export async function park(db: Db, consumer: string, stream: string, error: string): Promise<void> {
  await sql`
    insert into checkpoints (consumer, stream, failures, error, retry_at)
    values (${consumer}, ${stream}, 1, ${error}, now() + interval '0.25 s')
    on conflict (consumer, stream) do update set
      failures = checkpoints.failures + 1, error = excluded.error,
      retry_at = now() + least(2 ^ least(checkpoints.failures, 8) / 4, 8) * interval '1 s'
  `.execute(db);
}

export async function unpark(trx: Db, consumer: string, stream: string): Promise<void> {
  await trx
    .updateTable('checkpoints')
    .set({ failures: 0, error: null, retry_at: null })
    .where('consumer', '=', consumer)
    .where('stream', '=', stream)
    .execute();
}

export async function streamsToRetry(db: Db, consumer: string): Promise<string[]> {
  const rows = await db
    .selectFrom('checkpoints')
    .select('stream')
    .where('consumer', '=', consumer)
    .where('retry_at', '<=', sql<Date>`now()`)
    .orderBy('retry_at')
    .limit(100)
    .execute();
  return rows.map(({ stream }) => stream);
}
