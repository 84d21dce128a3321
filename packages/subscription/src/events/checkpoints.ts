import type { Event } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/** The last event of a stream that a consumer has handled. */
export interface StreamCheckpoint {
  readonly stream: string;
  readonly version: number;
  readonly hash: string;
}

/** The next events of one stream, in order and without a gap. */
export interface StreamRun {
  readonly after: StreamCheckpoint;
  readonly events: readonly Event[];
}

interface CheckpointReading extends StreamCheckpoint {
  readonly parked: boolean;
  /** The hash that the log holds at the version asked about, or at the nearest below. */
  readonly inLog: string | null;
}

/** Where the consumer stands in each stream. Nothing is locked, so only `advanceCheckpoints` can confirm it. */
export async function readCheckpoints(
  db: Db,
  consumer: string,
  asked: readonly { stream: string; version?: number }[],
): Promise<CheckpointReading[]> {
  const { rows } = await sql<CheckpointReading>`
    select asked.stream, coalesce(own.version, 0) as version, coalesce(own.hash, '') as hash,
      coalesce(retry_at > now(), false) as parked,
      (
        select hash from events where stream = asked.stream and version <= asked.version
        order by version desc limit 1
      ) as "inLog"
    from json_to_recordset(${JSON.stringify(asked)}::json) as asked (stream text, version bigint)
    left join lateral (
      select * from checkpoints where consumer = ${consumer} and stream = asked.stream limit 1
    ) own on true
  `.execute(db);
  return rows;
}

/**
 * Moves each checkpoint to the end of its run, unless another replica has moved it, and answers with the streams
 * that moved. It locks in their order, so two replicas cannot deadlock. A stream that was parked stays due for a
 * retry until it has caught up.
 */
export async function advanceCheckpoints(
  trx: Db,
  consumer: string,
  runs: readonly StreamRun[],
): Promise<Set<string>> {
  const from = Object.fromEntries(runs.map(({ after }) => [after.stream, after.version]));
  const to = runs.map(({ events }) => {
    const { stream, streamversion: version, hash } = events.at(-1) as Event;
    return { stream, version, hash };
  });
  const { rows } = await sql<{ stream: string }>`
    insert into checkpoints (consumer, stream, version, hash)
    select ${consumer}, * from json_to_recordset(${JSON.stringify(to)}::json)
      as last (stream text, version bigint, hash text)
    order by stream collate "C"
    on conflict (consumer, stream) do update set
      version = excluded.version, hash = excluded.hash, failures = 0, error = null,
      retry_at = case when checkpoints.retry_at > now() or checkpoints.retry_at is not null and exists (
        select from events where stream = excluded.stream and version = excluded.version + 1
      ) then checkpoints.retry_at end
    where checkpoints.version = (${JSON.stringify(from)}::jsonb -> excluded.stream)::bigint
    returning stream
  `.execute(trx);
  return new Set(rows.map(({ stream }) => stream));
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

/** Only if it is due and has caught up: another replica may just have parked it, and be skipping its events. */
export async function unpark(db: Db, consumer: string, stream: string): Promise<void> {
  await sql`
    update checkpoints set failures = 0, error = null, retry_at = null
    where consumer = ${consumer} and stream = ${stream} and retry_at <= now()
      and not exists (select from events where stream = checkpoints.stream and version = checkpoints.version + 1)
  `.execute(db);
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
