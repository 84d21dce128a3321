import { covers } from '../access/caller.ts';
import type { Change } from '../events/changes.ts';
import type { AddedWebhook, Webhook } from '../events/webhook.ts';
import { findScope, type State } from '../organization/state.ts';
import { Refusal } from '../refusal.ts';
import { type Address, formatUri } from '../uri.ts';

const MAX_WEBHOOKS = 10;

export function scopeOfWebhook({ organization }: State, { database }: Webhook): Address {
  return { organization: organization?.name, database };
}

/** An organization's include those of its databases. Throws if the scope does not exist. */
export function webhooksWithin(state: State, scope: Address): Webhook[] {
  if (scope.organization !== undefined) findScope(state, scope);
  return [...state.webhooks.values()].filter((webhook) => covers(scope, scopeOfWebhook(state, webhook)));
}

/** Without `after`, it gets the events that follow this one. */
export function addWebhook(state: State, scope: Address, webhook: AddedWebhook, after?: number): Change {
  const own = webhooksWithin(state, scope).filter(({ database }) => database === scope.database);
  if (own.length >= MAX_WEBHOOKS) {
    throw new Refusal('limit_exceeded', `A scope has at most ${MAX_WEBHOOKS} webhooks. Remove one first.`);
  }
  const database = scope.organization === undefined ? undefined : findScope(state, scope).database;
  return {
    type: 'outfall.webhook.added.v1',
    subject: formatUri(scope),
    data: { webhook, after, databaseId: database?.id, database: database?.name },
  };
}

export function removeWebhook(state: State, scope: Address, id: string): Change {
  return { type: 'outfall.webhook.removed.v1', ...locate(state, scope, id) };
}

export function replayWebhook(state: State, scope: Address, id: string, after: number): Change {
  const { subject, data } = locate(state, scope, id);
  return { type: 'outfall.webhook.replayed.v1', subject, data: { ...data, after } };
}

function unknownWebhook(scope: Address): Refusal {
  return new Refusal('not_found', `${formatUri(scope)} has no webhook with that id.`);
}

function locate(
  state: State,
  scope: Address,
  id: string,
): Omit<Change<'outfall.webhook.removed.v1'>, 'type'> {
  const webhook = webhooksWithin(state, scope).find((other) => other.id === id);
  if (!webhook) throw unknownWebhook(scope);
  const { origin, databaseId, database } = webhook;
  const subject = formatUri(scopeOfWebhook(state, webhook));
  return { subject, data: { webhook: { id, origin }, databaseId, database } };
}
