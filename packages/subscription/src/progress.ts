import { edgeOf } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import type { ScopeIds } from '@outfall/projections';
import { type RawBuilder, sql } from 'kysely';
import { UNHANDLED } from './events/unhandled.ts';

const MAX_WAITING = 20;

export interface ConsumerProgress {
  readonly name: string;
  /** Events that it has not handled. */
  readonly lag: number;
  /** The age of the oldest of them, or zero. Only for the whole fleet, since that may be any tenant's event. */
  readonly lagSeconds?: number;
  /** Workloads that it has yet to deal with. */
  readonly tasks: number;
  readonly parked: number;
}

export interface Progress {
  readonly head: number;
  readonly epoch: number;
  /** Every command up to this position has had all its effects. */
  readonly applied: number;
  readonly consumers: ConsumerProgress[];
  /** Some of the workloads and streams that are held up, and by what. */
  readonly waiting: { consumer: string; subject: string; note: string }[];
}

/** One statement, so that work which moves from one consumer to the next is seen in one of them. */
export async function readProgress(db: Db, scope: ScopeIds): Promise<Progress> {
  const { organizationId, databaseId } = scope;
  const inScope = (database: RawBuilder<unknown>): RawBuilder<unknown> => {
    if (organizationId === undefined) return sql`true`;
    return databaseId === undefined ? sql`organization_id = ${organizationId}` : database;
  };
  const eventInScope = inScope(sql`scope_id in (${organizationId}, ${databaseId})`);
  const taskInScope = inScope(sql`organization_id = ${organizationId} and database_id = ${databaseId}`);
  // An error's text is about Outfall's own machinery, which a tenant has no business seeing.
  const errorText = (column: string): RawBuilder<string> =>
    organizationId === undefined ? sql.ref(column) : sql`'Outfall met an error, and keeps trying.'`;
  const backlog = sql`consumers.name, events.stream, events.subject, events.time,
    case when effect_key is null then events.position else (data -> 'causes' ->> 0)::bigint end as cause`;
  const lagSeconds = sql`'lagSeconds', greatest(0, extract(epoch from now() - case
    when topic is null then (select time from events where position = consumers.position + 1)
    else (select min(time) from unhandled where name = consumers.name) end)),`;

  const { rows } = await sql<Progress>`
    with head as (
      select coalesce(${headOf(scope)}, 0) as position
    ), unhandled as (
      select event.* from consumers, lateral (
        select ${backlog} from events
        where events.position > consumers.position and ${eventInScope} and ${UNHANDLED} offset 0
      ) event where topic is not null
      union all
      select event.* from consumers join checkpoints parked on consumer = name and retry_at is not null, lateral (
        select ${backlog} from events
        where stream = parked.stream and version > parked.version
          and events.position <= consumers.position and ${eventInScope} offset 0
      ) event
    ), open as (
      select worker, subject, cause, case when failures > 0 then ${errorText('note')} else note end as note
      from tasks where ${taskInScope}
      union all
      select 'restart-worker', null, cause, null from workloads
      where standing = 'queued' and ${taskInScope} and (select failed <= excused from rollouts where id = rollout)
    ), parked as (
      select consumer, ${errorText('error')} as error, (select min(subject) from unhandled where name = consumer and stream = c.stream) as subject
      from checkpoints c where retry_at is not null and error is not null
    )
    select head.position as head, (select epoch from log_head) as epoch,
      least(head.position, (select min(cause) - 1 from unhandled), (select min(cause) - 1 from open)) as applied,
      (
        select json_agg(json_build_object(
          'name', name,
          'lag', case when topic is null then greatest(head.position - consumers.position, 0)
            else (select count(*) from unhandled where name = consumers.name) end,
          ${organizationId === undefined ? lagSeconds : sql``}
          'tasks', (select count(*) from open where worker = name and cause is not null),
          'parked', (select count(subject) from parked where consumer = name)
        ) order by name)
        from consumers where enabled
      ) as consumers,
      (
        select coalesce(json_agg(held), '[]') from (
          select consumer, subject, error as note from parked where subject is not null
          union all
          select worker, subject, note from open where note is not null
          union all
          select 'restart-worker', (select subject from events where position = id), 'Rollout ' || id || ' is paused.'
          from rollouts where paused and queued > 0 and failed <= excused
            and exists (select from workloads where rollout = rollouts.id and standing = 'queued' and ${taskInScope})
          limit ${MAX_WAITING}
        ) held
      ) as waiting
    from head
  `.execute(db);
  return rows[0] as Progress;
}

function headOf({ organizationId, databaseId }: ScopeIds): RawBuilder<number> {
  if (organizationId === undefined) return sql`(select position from log_head)`;
  if (databaseId === undefined) return edgeOf(organizationId, 'desc', 'organization_id');
  return sql`greatest(${edgeOf(organizationId, 'desc')}, ${edgeOf(databaseId, 'desc')})`;
}
