import type { ChangeEvent, EffectEvent, WorkloadStatus } from '@outfall/domain';
import { effectKeyPrefix, positionAt, readPage } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { type HistoryScope, walkHistory } from './history.ts';
import { readStatuses } from './workloads.ts';

const CREATED = ['outfall.database.created.v1', 'outfall.service.created.v1'] as const;
const STARTED = ['outfall.start.completed.v1', 'outfall.restart.completed.v1'];
const ENDED = ['outfall.stop.completed.v1', 'outfall.removal.completed.v1'];

type Creation = Extract<ChangeEvent, { type: (typeof CREATED)[number] }>;

interface Created {
  readonly id: string;
  readonly keyPrefix: string;
  readonly databaseId: string;
  readonly position: number;
}

/**
 * The positions, in order, of the effects before `since` that tell what the scope's pods ran then. A start that
 * completes leaves nothing of earlier pods, so each database's go back only to the command behind its oldest pods.
 */
export async function readLeadIn(db: Db, scope: HistoryScope, since: Date): Promise<number[]> {
  const last = await positionAt(db, new Date(since.getTime() - 1));
  const workloads = await mayHaveRun(db, scope, since);
  // A range that is also the order leaves the planner only the index. The search ends at the workload's creation.
  const { rows } = await sql<{ position: number }>`
    with origins as (
      select "databaseId" as id, min(coalesce((
        select (data ->> 'asOf')::bigint from events
        where scope_id >= "databaseId" and scope_id <= "databaseId" and position <= ${last}
          and case when position <= workload.position then true
            when type = any (${STARTED}::text[]) then starts_with(effect_key, "keyPrefix") end
        order by scope_id desc, position desc limit 1
      ), workload.position)) as origin
      from json_to_recordset(${JSON.stringify(workloads)}::json)
        as workload ("keyPrefix" text, "databaseId" text, position bigint)
      group by "databaseId"
    )
    select position from origins, lateral (
      select position from events
      where scope_id = origins.id and position > origin and position <= ${last} and effect_key is not null
      offset 0
    ) effects
    order by position
  `.execute(db);
  return rows.map(({ position }) => position);
}

/** The workloads that there were by then, less those that have been without pods ever since. */
async function mayHaveRun(db: Db, scope: HistoryScope, since: Date): Promise<Created[]> {
  const until = new Date(since.getTime() - 1);
  const created: Created[] = [];
  const atRest = new Set<string>();
  for await (const events of walkHistory(db, scope, { type: CREATED, until }, readPage)) {
    const page = (events as Creation[]).map(({ position, data }) => ({
      id: data.workloadId,
      keyPrefix: effectKeyPrefix(data.workloadId),
      databaseId: data.databaseId,
      position,
    }));
    created.push(...page);
    const ids = page.map(({ id }) => id);
    for (const [id, status] of await readStatuses(db, ids)) if (isAtRest(status)) atRest.add(id);
  }
  for await (const events of walkHistory(db, scope, { type: ENDED, since }, readPage))
    for (const { data } of events as EffectEvent[]) atRest.delete(data.workload.id);
  return created.filter(({ id }) => !atRest.has(id));
}

function isAtRest({ target, attempt }: WorkloadStatus): boolean {
  return target?.state !== 'running' && attempt?.outcome === 'completed' && attempt.revision === undefined;
}
