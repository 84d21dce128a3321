import {
  type Candidate,
  type Caps,
  type ChangeEvent,
  type Rollout,
  type Slot,
  STANDINGS,
  type Standing,
} from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import type { ScopeIds } from './workloads.ts';

const ADMISSION_LOCK = 0x0f_fa11;

/** Makes admissions take turns, across replicas. Once a pause has had this lock, nothing more is admitted. */
export async function lockAdmission(trx: Db): Promise<void> {
  await sql`select pg_advisory_xact_lock(${ADMISSION_LOCK})`.execute(trx);
}

/** By how much a rollout's tallies move. */
export type TallyChange = { readonly id: number } & Partial<Record<Standing, number>>;

export async function moveTallies(db: Db, changes: readonly TallyChange[]): Promise<void> {
  if (changes.length === 0) return;
  await sql`
    insert into rollouts (id, organization_id, ${eachStanding((name) => name)})
    select id, (select organization_id from events where position = id), ${eachStanding((name) => `coalesce(${name}, 0)`)}
    from json_to_recordset(${JSON.stringify(changes)}::json) as change (id bigint, ${eachStanding((name) => `${name} integer`)})
    order by id
    on conflict (id) do update set ${eachStanding((name) => `${name} = rollouts.${name} + excluded.${name}`)}
  `.execute(db);
}

function eachStanding(fragment: (column: Standing) => string): RawBuilder<unknown> {
  return sql.raw(STANDINGS.map(fragment).join(', '));
}

/** Applies pauses and resumptions. The newest wins, so the fold can be run by anyone, any number of times. */
export async function foldRolloutControls(db: Db, events: readonly ChangeEvent[]): Promise<void> {
  for (const { type, data, position } of events) {
    if (type !== 'outfall.rollout.paused.v1' && type !== 'outfall.rollout.resumed.v1') continue;
    const control =
      type === 'outfall.rollout.paused.v1' ? { paused: true } : { paused: false, excused: data.excused };
    await db
      .updateTable('rollouts')
      .set({ ...control, controlled_at: position })
      .where('id', '=', data.rollout)
      .where('controlled_at', '<', position)
      .execute();
  }
}

/** The slots in use, and enough of the queue that every organization and rollout can get its share of the rest. */
export async function readQueue(db: Db, caps: Caps): Promise<{ candidates: Candidate[]; slots: Slot[] }> {
  const { rows } = await sql<{ candidates: Candidate[] | null; slots: Slot[] | null }>`
    with open as (
      select *, row_number() over (partition by organization_id order by id) as turn
      from rollouts where queued > 0 and not paused and failed <= excused
    ), next as (
      select * from open where turn <= ${caps.organization} order by turn, id limit ${2 * caps.fleet}
    ), slots as (
      select id, organization_id, rollout, standing from workloads where busy
    )
    select
      (select json_agg(json_build_object('id', id, 'organizationId', organization_id)) from slots) as slots,
      (
        select json_agg(json_build_object('id', queued.id, 'organizationId', queued.organization_id, 'rollout', next))
        from next, lateral (
          select id, organization_id from slots where rollout = next.id and standing = 'queued'
          union (
            select id, organization_id from workloads where rollout = next.id and standing = 'queued' order by id
            limit case when next.organization_id is null then ${10 * caps.fleet}::integer else ${caps.organization} end
          )
          order by id
        ) queued
      ) as candidates
  `.execute(db);
  return { candidates: rows[0]?.candidates ?? [], slots: rows[0]?.slots ?? [] };
}

export interface RolloutRecord extends Rollout {
  readonly stream: string;
  readonly subject: string;
  readonly scopeId: string | null;
  readonly command: string;
  readonly actor: string;
  readonly time: Date;
}

export interface RolloutFilter {
  readonly ids?: readonly number[];
  readonly before?: number;
  /** Only those with workloads still queued or restarting. */
  readonly unfinished?: boolean;
  readonly limit: number;
}

/** Newest first. A database has only the rollouts that began in it, since the others count its siblings. */
export function readRollouts(db: Db, scope: ScopeIds, filter: RolloutFilter): Promise<RolloutRecord[]> {
  let query = db
    .selectFrom('rollouts')
    .innerJoin('events', 'events.position', 'rollouts.id')
    .select([...STANDINGS, 'id', 'paused', 'excused', 'stream', 'subject', 'actor', 'time'])
    .select(['type as command', 'scope_id as scopeId']);
  if (scope.organizationId) query = query.where('rollouts.organization_id', '=', scope.organizationId);
  if (scope.databaseId) query = query.where('scope_id', '=', scope.databaseId);
  if (filter.ids) query = query.where(sql<boolean>`id = any (${filter.ids}::bigint[])`);
  if (filter.before) query = query.where('id', '<', filter.before);
  if (filter.unfinished) query = query.where(sql<boolean>`(queued > 0 or restarting > 0)`);
  return query.orderBy('id', 'desc').limit(filter.limit).execute();
}
