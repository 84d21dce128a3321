import { formatUri, type WorkloadRef } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { anyOf } from '@outfall/postgres';
import { type RawBuilder, sql } from 'kysely';

/** If its worker has neither finished nor renewed a task by then, another may take it. Doing one twice is harmless. */
export const LEASE_MS = 4000;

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

export interface Task {
  readonly workloadId: string;
  readonly organizationId: string;
  readonly mark: number;
  readonly failures: number;
}

export interface Deferral {
  readonly task: Task;
  readonly afterMs: number;
  /** What it waits for, or what went wrong. */
  readonly note?: string;
  readonly failed?: boolean;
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
    select workload_id, payload ${locked(worker, workloadIds)}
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
    delete from tasks where worker = ${worker} and workload_id = any (array(select workload_id ${locked(worker, workloadIds)}))
    returning payload
  `.execute(trx);
  return rows.map(({ payload }) => payload);
}

function locked(worker: string, workloadIds: readonly string[]): RawBuilder<unknown> {
  return sql`from tasks where worker = ${worker} and workload_id = ${anyOf(workloadIds)}
    order by workload_id for update`;
}

/** Which organizations may have a share of a round: those that follow `after`, but for the `busy`. */
interface Eligible {
  readonly after: string;
  readonly busy: readonly string[];
}

/**
 * Leases up to `limit` due tasks, shared equally among the eligible organizations.
 * It hops through the index from one organization to the next, so a large backlog does not slow it.
 */
export async function claimTasks(
  db: Db,
  worker: string,
  { after, busy }: Eligible,
  limit: number,
): Promise<Task[]> {
  const { rows } = await sql<Task>`
    with recursive walk (id) as (
      select ${after}::text collate "C"
      union all
      select next.organization_id from walk, lateral (
        select organization_id from tasks
        where worker = ${worker} and organization_id > walk.id and due_at <= now()
        order by organization_id limit 1
      ) next
    ), turn as (
      select id from walk where id <> all (${[after, ...busy]}::text[]) limit ${limit}
    )
    update tasks set due_at = now() + ${LEASE_MS}::integer * interval '1 ms'
    where worker = ${worker} and workload_id = any (array(
      select due.workload_id from turn, lateral (
        select workload_id from tasks
        where worker = ${worker} and organization_id = turn.id and due_at <= now()
        order by due_at limit ${limit}::integer / (select greatest(count(*), 1) from turn)
        for update skip locked
      ) due
    ))
    returning workload_id as "workloadId", organization_id as "organizationId", mark, failures
  `.execute(db);
  return rows;
}

/** A task that was marked again meanwhile is due, and stays so. */
export async function renewTasks(db: Db, worker: string, tasks: readonly Task[]): Promise<void> {
  const ids = tasks.map(({ workloadId }) => workloadId);
  await sql`
    update tasks set due_at = now() + ${LEASE_MS}::integer * interval '1 ms'
    where worker = ${worker} and workload_id = any (array(select workload_id ${locked(worker, ids)}))
      and mark = any (${tasks.map(({ mark }) => mark)}::bigint[])
  `.execute(db);
}

/** Puts off the deferred tasks and deletes the others. A task that was marked again meanwhile stays as it is. */
export async function settleTasks(
  db: Db,
  worker: string,
  tasks: readonly Task[],
  deferrals: readonly Deferral[],
): Promise<void> {
  const deferred = new Map(deferrals.map(({ task, ...rest }) => [task.workloadId, rest]));
  const ids = tasks.map(({ workloadId }) => workloadId);
  const rows = tasks.map(({ workloadId, mark }) => ({ id: workloadId, mark, ...deferred.get(workloadId) }));
  await sql`
    with settled as (
      select * from json_to_recordset(${JSON.stringify(rows)}::json)
        as settled (id text, mark bigint, "afterMs" integer, note text, failed boolean)
      where mark = any (array(select mark ${locked(worker, ids)}))
    ), finished as (
      delete from tasks
      where worker = ${worker} and workload_id = any (array(select id from settled where "afterMs" is null))
    )
    update tasks set
      due_at = now() + "afterMs" * interval '1 ms', note = settled.note,
      failures = case when failed then failures + 1 else 0 end
    from settled
    where worker = ${worker} and workload_id = settled.id
      and workload_id = any (array(select id from settled where "afterMs" is not null))
  `.execute(db);
}

export async function msUntilDue(db: Db, worker: string): Promise<number> {
  const { waitMs } = await db
    .selectFrom('tasks')
    .select(sql<number | null>`ceil(extract(epoch from min(due_at) - now()) * 1000)::bigint`.as('waitMs'))
    .where('worker', '=', worker)
    .executeTakeFirstOrThrow();
  return waitMs ?? Infinity;
}
