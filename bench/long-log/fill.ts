import { randomUUID } from 'node:crypto';
import {
  commandStream,
  type Draft,
  type Effect,
  formatUri,
  type Published,
  type WorkloadRef,
  type WorkloadStatus,
} from '@outfall/domain';
import { Aggregates, append, readEvents, readHead } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { indexKeys, pageStatuses } from '@outfall/projections';
import type { Host } from '@outfall/service-host';
import { commitEffects } from '@outfall/subscription';
import { sql } from 'kysely';

export const KEY = 'OPENAI_API_KEY';

const SAVES_PER_RESTART = 4;
/** The most that follow a snapshot, for an organization of this size. */
const TAIL_EVENTS = 999;

type Resolved = Effect<'outfall.backends.resolved.v1'>['data'];

/**
 * Lengthens the log of one settled organization while its server is stopped. In each round every database gets
 * four saves, and then the four effects of a restart. They go through the real append and the real folds, but no
 * value is stored and no pod is touched: a round's last save unsets the key, so its revision is the one that runs.
 */
export async function fillLog(postgres: Host['postgres'], events: number): Promise<void> {
  const { db } = postgres;
  const worker = { db, postgres, service: 'restart-worker' } as Host;
  const workloads = (await pageStatuses(db, '', events)).map(({ workload }) => workload);
  const { organizationId } = workloads[0] as WorkloadRef;
  const stream = commandStream(organizationId);
  const resolutions = db.selectFrom('events').where('type', '=', 'outfall.backends.resolved.v1');
  const [model] = await readEvents(resolutions.orderBy('position', 'desc').limit(1));
  const aggregates = new Aggregates('api');

  for (let head = await readHead(db); head.position < events; head = await readHead(db)) {
    const drafts = SAVES.flatMap((save) => workloads.map((workload) => draftOf(workload, save)));
    const { version = 0 } = (await append(db, [{ stream, drafts }])).get(stream) ?? {};
    const decisions = workloads.map((workload, index) => {
      const causes = SAVES.map((_, turn) => head.position + turn * workloads.length + index + 1);
      const decide = (status?: WorkloadStatus): Effect[] =>
        restartOf(status as WorkloadStatus, model?.data as Resolved, causes);
      return { workload, decide };
    });
    await Promise.all([
      commitEffects(worker, () => decisions),
      indexKeys(db, organizationId),
      aggregates.load(db, stream, version - TAIL_EVENTS).then((state) => aggregates.keep(db, stream, state)),
    ]);
    await markHandled(db, sql`stream = ${stream}`);
  }
  await markHandled(db, sql`true`);
  await sql`update consumers set position = (select position from log_head)`.execute(db);
  await sql`vacuum analyze`.execute(db);
}

const SAVES = Array.from({ length: SAVES_PER_RESTART }, (_, turn) =>
  turn < SAVES_PER_RESTART - 1 ? { set: [{ key: KEY }], unset: [] } : { set: [], unset: [KEY] },
);

function draftOf(workload: WorkloadRef, save: (typeof SAVES)[number]): Draft {
  const { organizationId, databaseId, database } = workload;
  const data = { requestId: randomUUID(), databaseId, database, ...save, apply: 'auto' as const };
  const [stream, subject] = [commandStream(organizationId), formatUri(workload)];
  return { stream, type: 'outfall.secrets.changed.v1', subject, actor: 'operator', data };
}

function restartOf(status: WorkloadStatus, model: Resolved, causes: number[]): Effect[] {
  const { workload, ports } = status as Required<WorkloadStatus>;
  const { revision, inputs, request, project } = status.target as Published;
  const asOf = Math.max(...causes);
  const caused = { workload, asOf, causes };
  const attempt = { ...caused, attempt: (status.attempt?.number ?? 0) + 1, revision };
  return [
    { type: 'outfall.backends.resolved.v1', data: { ...model, ...caused, rollout: asOf } },
    {
      type: 'outfall.config.published.v1',
      data: { ...caused, revision, inputs, request, rollout: asOf, project, ports },
    },
    { type: 'outfall.restart.sent.v1', data: { ...attempt, request } },
    { type: 'outfall.restart.completed.v1', data: attempt },
  ];
}

async function markHandled(db: Db, streams: unknown): Promise<void> {
  await sql`
    update checkpoints set (version, hash) = (
      select version, hash from events where stream = checkpoints.stream order by version desc limit 1
    ) where ${streams}
  `.execute(db);
}
