import {
  actionOf,
  atStage,
  type ChangeType,
  type Effect,
  type Event,
  formatUri,
  ownerOf,
  parseUri,
  Refusal,
  type WorkloadRef,
} from '@outfall/domain';
import { type EventQuery, readEvents } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { readHistory, type ScopeIds } from '@outfall/projections';
import { printable } from '@outfall/wording';
import { sql } from 'kysely';

/** What a command asks for, named by the phase in which the client finds it done. */
type Goal = 'READY' | 'STOPPED' | 'DELETED';

const GOALS: Readonly<Partial<Record<string, Goal>>> = {
  'outfall.database.created.v1': 'READY',
  'outfall.database.started.v1': 'READY',
  'outfall.database.stopped.v1': 'STOPPED',
  'outfall.database.deleted.v1': 'DELETED',
  'outfall.service.created.v1': 'READY',
  'outfall.service.started.v1': 'READY',
  'outfall.service.stopped.v1': 'STOPPED',
  'outfall.service.deleted.v1': 'DELETED',
  'outfall.restart.requested.v1': 'READY',
} satisfies Partial<Record<ChangeType, Goal>>;

/** A rollback is left out: it only ever follows the failure that settles a receipt. */
const REACHES: Readonly<Record<string, Goal>> = {
  start: 'READY',
  restart: 'READY',
  stop: 'STOPPED',
  removal: 'DELETED',
};

/** A receipt's generation is the position of its command, so the log answers for it, also after a deletion. */
export async function readReceipt(db: Db, scope: ScopeIds, generation: number): Promise<object> {
  const [command] = (await readHistory(db, scope, { positions: [generation], limit: 1 })).events;
  return receiptOf(db, command);
}

/** The receipt of the last command that started, restarted or stopped the workload. */
export async function currentReceipt(db: Db, workload: WorkloadRef): Promise<object> {
  const commands = eventsOf(db, workload.databaseId, formatUri(workload)).where(
    'type',
    'in',
    Object.keys(GOALS),
  );
  const [command] = await readEvents(commands.orderBy('position', 'desc').limit(1));
  return receiptOf(db, command);
}

async function receiptOf(db: Db, command: Event | undefined): Promise<object> {
  const goal = command && GOALS[command.type];
  if (!goal) throw new Refusal('not_found', 'No receipt has that generation, or this token cannot see it.');
  const { database, service } = parseUri(command.subject);
  return {
    kind: service === undefined ? 'database' : 'service',
    resource_id: command.subject,
    generation: command.position,
    db: database,
    service_name: service,
    ...progressOf(goal, await outcomeAfter(db, command, goal)),
  };
}

/** How the first attempt that includes the command ended. One that found no pods counts only until another ends. */
async function outcomeAfter(db: Db, command: Event, goal: Goal): Promise<Effect | undefined> {
  // After a deletion, a start under the same name is a namesake's.
  const actions = goal === 'DELETED' ? ['removal'] : Object.keys(REACHES);
  const types = actions.flatMap((action) =>
    ['completed', 'failed', 'deferred'].map((stage) => `outfall.${action}.${stage}.v1`),
  );
  const [outcome] = await readEvents(
    eventsOf(db, ownerOf(command).databaseId as string, command.subject)
      .where('position', '>', command.position)
      .where('type', 'in', types)
      .where(sql<boolean>`(data ->> 'asOf')::bigint >= ${command.position}`)
      .orderBy(sql`type like '%.deferred.v1'`)
      .orderBy('position')
      .limit(1),
  );
  return outcome as Effect | undefined;
}

function progressOf(goal: Goal, outcome: Effect | undefined): object {
  if (!outcome) return { phase: 'PENDING' };
  if (REACHES[actionOf(outcome as Parameters<typeof actionOf>[0])] !== goal) return { outcome: 'SUPERSEDED' };
  if (atStage(outcome, 'failed')) {
    return { phase: 'FAILED', error: { message: printable(outcome.data.error), retryable: false } };
  }
  const warnings = atStage(outcome, 'deferred') ? [printable(outcome.data.detail)] : [];
  return { outcome: 'OBSERVED', phase: goal, warnings };
}

function eventsOf(db: Db, databaseId: string, subject: string): EventQuery {
  return db.selectFrom('events').where('scope_id', '=', databaseId).where('subject', '=', subject);
}
