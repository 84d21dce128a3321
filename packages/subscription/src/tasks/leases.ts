import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { lockedTasks } from './marks.ts';

/** If its worker has neither finished nor renewed a task by then, another may take it. Doing one twice is harmless. */
export const LEASE_MS = 4000;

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
    where worker = ${worker} and workload_id = any (array(select workload_id ${lockedTasks(worker, ids)}))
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
      where mark = any (array(select mark ${lockedTasks(worker, ids)}))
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
    // It always holds, and lets the planner use the partial index.
    .where('due_at', '>', sql<Date>`'-infinity'`)
    .executeTakeFirstOrThrow();
  return waitMs ?? Infinity;
}
