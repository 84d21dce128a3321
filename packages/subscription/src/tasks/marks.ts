import { formatUri, type WorkloadRef } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { anyOf } from '@outfall/postgres';
import { type RawBuilder, sql } from 'kysely';

/** A burst that never ends holds a task back for at most this many quiet periods. */
const MAX_QUIET_PERIODS = 10;

/** Says that a workload needs a worker's attention. Marks on the same workload merge into one task. */
export interface Mark {
  readonly workload: WorkloadRef;
  /** The oldest command that waits for it. */
  readonly cause?: number;
  readonly payload?: unknown;
  /** How long it waits for further marks. */
  readonly quietMs?: number;
}

/** Takes at most one mark per workload. */
export async function markTasks(db: Db, worker: string, marks: readonly Mark[]): Promise<void> {
  if (marks.length === 0) return;
  const rows = marks.map(({ workload, cause, payload, quietMs = 0 }) => {
    const { id, organizationId, databaseId } = workload;
    return { id, organizationId, databaseId, subject: formatUri(workload), cause, payload, quietMs };
  });
  await sql`
    insert into tasks (worker, workload_id, organization_id, database_id, subject, cause, payload, due_at)
    select ${worker}, id, "organizationId", "databaseId", subject, cause, payload, now() + "quietMs" * interval '1 ms'
    from json_to_recordset(${JSON.stringify(rows)}::json) as mark (
      id text, "organizationId" text, "databaseId" text, subject text, cause bigint, payload json, "quietMs" integer
    )
    order by id collate "C"
    on conflict (worker, workload_id) do update set
      cause = least(tasks.cause, excluded.cause), payload = excluded.payload, mark = excluded.mark,
      due_at = least(excluded.due_at, tasks.marked_at + (excluded.due_at - now()) * ${MAX_QUIET_PERIODS}::integer)
  `.execute(db);
}

/** The payloads of those that exist, locked in the order of their ids. */
export async function lockPayloads<Payload>(
  trx: Db,
  worker: string,
  workloadIds: readonly string[],
): Promise<Map<string, Payload>> {
  const { rows } = await sql<{ workload_id: string; payload: Payload }>`
    select workload_id, payload ${lockedTasks(worker, workloadIds)}
  `.execute(trx);
  return new Map(rows.map((row) => [row.workload_id, row.payload]));
}

/** Deletes the tasks, locking as `lockPayloads` does, and answers with the payloads of those that existed. */
export async function takePayloads<Payload>(
  trx: Db,
  worker: string,
  workloadIds: readonly string[],
): Promise<Payload[]> {
  const { rows } = await sql<{ payload: Payload }>`
    delete from tasks where worker = ${worker} and workload_id = any (array(select workload_id ${lockedTasks(worker, workloadIds)}))
    returning payload
  `.execute(trx);
  return rows.map(({ payload }) => payload);
}

/** Always in the same order, so that no two statements deadlock. */
export function lockedTasks(worker: string, workloadIds: readonly string[]): RawBuilder<unknown> {
  return sql`from tasks where worker = ${worker} and workload_id = ${anyOf(workloadIds)}
    order by workload_id for update`;
}
