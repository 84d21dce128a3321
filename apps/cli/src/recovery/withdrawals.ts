import {
  type Change,
  type ChangeEvent,
  type Draft,
  evolve,
  FLEET_STREAM,
  groupBy,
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
export const WITHDRAWING: readonly string[] = [
  'outfall.token.revoked.v1',
  'outfall.webhook.removed.v1',
  'outfall.database.deleted.v1',
  'outfall.organization.deleted.v1',
];

/** Ends a token or a webhook that a restore has brought back. */
export type Withdrawal = Change<'outfall.token.revoked.v1' | 'outfall.webhook.removed.v1'>;

interface Due {
  readonly stream: string;
  readonly expected: string;
  readonly withdrawals: readonly Withdrawal[];
}

export async function findWithdrawals(db: Db, lost: readonly ChangeEvent[]): Promise<Withdrawal[]> {
  return (await dueByStream(db, lost)).flatMap(({ withdrawals }) => withdrawals);
}

/** Answers with what it did, which is nothing the second time. With the log locked, no stream can move under it. */
export async function withdrawAgain(
  db: Db,
  lost: readonly ChangeEvent[],
  actor: string,
  provenance: Provenance,
): Promise<Withdrawal[]> {
  const due = await dueByStream(db, lost);
  const runs = due.map(
    ({ stream, expected, withdrawals }): NewRun => ({
      stream,
      expected,
      drafts: withdrawals.map(
        (change): Draft => ({ ...change, stream, actor, data: { ...change.data, ...provenance } }),
      ),
      erasures: withdrawals.flatMap(({ data }) => ('webhook' in data ? [{ scopeId: data.webhook.id }] : [])),
    }),
  );
  if (runs.length > 0 && (await append(db, runs)).size < runs.length) {
    throw new Error('Another command came between, so some tokens or webhooks are yet to be withdrawn.');
  }
  return due.flatMap(({ withdrawals }) => withdrawals);
}

async function dueByStream(db: Db, lost: readonly ChangeEvent[]): Promise<Due[]> {
  const aggregates = new Aggregates('recover');
  const due: Due[] = [];
  for (const [stream, events] of groupBy(lost.filter(isWithdrawing), (event) => event.stream)) {
    const { state, head } = await aggregates.load(db, stream);
    const withdrawals = withdrawalsOf(state, events);
    if (withdrawals.length > 0) due.push({ stream, expected: head.hash, withdrawals });
  }
  return due;
}

/** Kafka may hold anything, such as a deletion of the fleet. */
function isWithdrawing({ type, stream }: ChangeEvent): boolean {
  if (!WITHDRAWING.includes(type)) return false;
  return organizationIdOf(stream) !== undefined || (stream === FLEET_STREAM && !type.includes('.deleted.'));
}

/**
 * What the lost commands would have ended. Kafka is trusted less than the log, so it only picks among the log's
 * tokens and webhooks, and no scope is deleted on its word.
 */
function withdrawalsOf(state: State, lost: readonly ChangeEvent[]): Withdrawal[] {
  const after = lost.reduce((before, event) => evolve(before, event, event.streamversion), state);
  const tokens = [...state.tokens.keys()].filter((id) => !after.tokens.has(id)).sort();
  const webhooks = [...state.webhooks.keys()].filter((id) => !after.webhooks.has(id)).sort();
  return [
    ...tokens.map((id) => revokeToken(state, OPERATOR, id)),
    ...webhooks.map((id) => removeWebhook(state, OPERATOR.scope, id)),
  ] as Withdrawal[];
}
