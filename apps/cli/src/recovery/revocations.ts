import {
  type Change,
  type ChangeEvent,
  type Draft,
  evolve,
  FLEET_STREAM,
  OPERATOR,
  organizationIdOf,
  type Provenance,
  removeWebhook,
  revokeToken,
  type State,
} from '@outfall/domain';
import { Aggregates, append, type NewRun } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';

/** The commands that end a token or a webhook. */
export const REVOKING: readonly string[] = [
  'outfall.token.revoked.v1',
  'outfall.webhook.removed.v1',
  'outfall.database.deleted.v1',
  'outfall.organization.deleted.v1',
];

/** Ends a token or a webhook that a restore has brought back. */
export type Revocation = Change<'outfall.token.revoked.v1' | 'outfall.webhook.removed.v1'>;

interface Due {
  readonly stream: string;
  readonly expected: string;
  readonly revocations: readonly Revocation[];
}

export async function findRevocations(db: Db, lost: readonly ChangeEvent[]): Promise<Revocation[]> {
  return (await dueByStream(db, lost)).flatMap(({ revocations }) => revocations);
}

/** Answers with what it did, which is nothing the second time. With the log locked, no stream can move under it. */
export async function revokeAgain(
  db: Db,
  lost: readonly ChangeEvent[],
  actor: string,
  provenance: Provenance,
): Promise<Revocation[]> {
  const due = await dueByStream(db, lost);
  const runs = due.map(
    ({ stream, expected, revocations }): NewRun => ({
      stream,
      expected,
      drafts: revocations.map(
        (change): Draft => ({ ...change, stream, actor, data: { ...change.data, ...provenance } }),
      ),
      erasures: revocations.flatMap(({ data }) => ('webhook' in data ? [{ scopeId: data.webhook.id }] : [])),
    }),
  );
  if (runs.length > 0 && (await append(db, runs)).size < runs.length) {
    throw new Error('Another command came between, so some tokens or webhooks are yet to be revoked.');
  }
  return due.flatMap(({ revocations }) => revocations);
}

async function dueByStream(db: Db, lost: readonly ChangeEvent[]): Promise<Due[]> {
  const aggregates = new Aggregates('recover');
  const due: Due[] = [];
  for (const [stream, events] of Map.groupBy(lost.filter(isRevoking), (event) => event.stream)) {
    const ended = new Set<string>();
    for (const [epoch, own] of Map.groupBy(events, (event) => event.epoch)) {
      // A scope whose deletion was lost is back, and what it has been given since must stay.
      const { state } = await aggregates.load(db, stream, await lastVersionIn(db, stream, epoch));
      for (const id of endedBy(state, own)) ended.add(id);
    }
    const { state, head } = await aggregates.load(db, stream);
    const revocations = revocationsOf(state, ended);
    if (revocations.length > 0) due.push({ stream, expected: head.hash, revocations });
  }
  return due;
}

async function lastVersionIn(db: Db, stream: string, epoch: number): Promise<number> {
  const last = await db
    .selectFrom('events')
    .select('version')
    .where('stream', '=', stream)
    .where('epoch', '<=', epoch)
    .orderBy('version', 'desc')
    .limit(1)
    .executeTakeFirst();
  return last?.version ?? 0;
}

/** Kafka may hold anything, such as a deletion of the fleet. */
function isRevoking({ type, stream }: ChangeEvent): boolean {
  if (!REVOKING.includes(type)) return false;
  return organizationIdOf(stream) !== undefined || (stream === FLEET_STREAM && !type.includes('.deleted.'));
}

/**
 * What the lost commands would have ended. Kafka is trusted less than the log, so it only picks among the log's
 * tokens and webhooks, and no scope is deleted on its word.
 */
function endedBy(state: State, lost: readonly ChangeEvent[]): Set<string> {
  const idsIn = ({ tokens, webhooks }: State): Set<string> => new Set([...tokens.keys(), ...webhooks.keys()]);
  const after = lost.reduce((before, event) => evolve(before, event, event.streamversion), state);
  return idsIn(state).difference(idsIn(after));
}

function revocationsOf(state: State, ended: ReadonlySet<string>): Revocation[] {
  const tokens = [...state.tokens.keys()].filter((id) => ended.has(id)).sort();
  const webhooks = [...state.webhooks.keys()].filter((id) => ended.has(id)).sort();
  return [
    ...tokens.map((id) => revokeToken(state, OPERATOR, id)),
    ...webhooks.map((id) => removeWebhook(state, OPERATOR.scope, id)),
  ] as Revocation[];
}
