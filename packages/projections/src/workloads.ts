import { holdsSlot, membershipOf, type WorkloadRef, type WorkloadStatus } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { anyOf } from '@outfall/postgres';
import { sql } from 'kysely';

export type Statuses = ReadonlyMap<string, WorkloadStatus>;

export async function readStatuses(db: Db, ids: readonly string[]): Promise<Statuses> {
  const rows = await db
    .selectFrom('workloads')
    .select(['id', 'status'])
    .where(sql<boolean>`id = ${anyOf(ids)}`)
    .execute();
  return byId(rows);
}

/** Locks in the order of the ids, so that two workers cannot deadlock. A new workload gets a row to lock. */
export async function lockStatuses(trx: Db, workloads: readonly WorkloadRef[]): Promise<Statuses> {
  const { rows } = await sql<{ id: string; status: unknown }>`
    insert into workloads (id, organization_id, database_id)
    select distinct * from json_to_recordset(${JSON.stringify(workloads)}::json)
      as workload (id text collate "C", "organizationId" text, "databaseId" text)
    order by id
    on conflict (id) do update set failed = workloads.failed
    returning id, status
  `.execute(trx);
  return byId(rows);
}

export async function saveStatuses(db: Db, statuses: Iterable<WorkloadStatus>): Promise<void> {
  const rows = [...statuses].map((status) => {
    const { id, organizationId, databaseId } = status.workload;
    const indexed = {
      failed: status.failure !== undefined,
      busy: holdsSlot(status),
      cause: status.target?.causes[0],
    };
    return { id, organizationId, databaseId, ...indexed, ...membershipOf(status), status };
  });
  await sql`
    insert into workloads (id, organization_id, database_id, failed, busy, rollout, standing, cause, status)
    select * from json_to_recordset(${JSON.stringify(rows)}::json) as workload (
      id text, "organizationId" text, "databaseId" text, failed boolean, busy boolean,
      rollout bigint, standing text, cause bigint, status json
    )
    on conflict (id) do update set
      failed = excluded.failed, busy = excluded.busy, rollout = excluded.rollout, standing = excluded.standing,
      cause = excluded.cause, status = excluded.status
  `.execute(db);
}

/** One page of every workload, in the order of their ids. */
export async function pageStatuses(db: Db, after: string, limit: number): Promise<WorkloadStatus[]> {
  const rows = await db
    .selectFrom('workloads')
    .select(['id', 'status'])
    .where('id', '>', after)
    .where('status', 'is not', null)
    .orderBy('id')
    .limit(limit)
    .execute();
  return [...byId(rows).values()];
}

/** The whole fleet when empty. */
export interface ScopeIds {
  readonly organizationId?: string;
  readonly databaseId?: string;
}

/** Those of the newest commands first, so that whoever waits for a command finds its failure. */
export async function readFailures(db: Db, scope: ScopeIds, limit: number): Promise<WorkloadStatus[]> {
  let query = db.selectFrom('workloads').select(['id', 'status']).where('failed', '=', true);
  if (scope.organizationId) query = query.where('organization_id', '=', scope.organizationId);
  if (scope.databaseId) query = query.where('database_id', '=', scope.databaseId);
  return [...byId(await query.orderBy('rollout', 'desc').limit(limit).execute()).values()];
}

function byId(rows: readonly { id: string; status: unknown }[]): Statuses {
  return new Map(rows.flatMap(({ id, status }) => (status ? [[id, status as WorkloadStatus]] : [])));
}
