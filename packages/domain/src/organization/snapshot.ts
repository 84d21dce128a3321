import { Map as PersistentMap } from 'immutable';
import type { Token } from '../access/token.ts';
import type { Entry } from '../entry.ts';
import type { Webhook } from '../events/webhook.ts';
import type { Database, Organization, Scope, State } from './state.ts';

/** Raise it when `State` or `evolve` changes. Snapshots of another format are ignored, and made anew. */
export const SNAPSHOT_FORMAT = 2;

type Plain<S extends Scope> = Omit<S, 'secrets' | 'databases'> & { readonly secrets: [string, Entry][] };

export interface Snapshot {
  readonly organization?: Plain<Organization> & { readonly databases: Plain<Database>[] };
  readonly deleted?: true;
  readonly tokens: Token[];
  readonly webhooks: Webhook[];
}

export function toSnapshot({ organization, deleted, tokens, webhooks }: State): Snapshot {
  return {
    organization: organization && {
      ...organization,
      secrets: [...organization.secrets],
      databases: [...organization.databases.values()].map((database) => ({
        ...database,
        secrets: [...database.secrets],
      })),
    },
    deleted,
    tokens: [...tokens.values()],
    webhooks: [...webhooks.values()],
  };
}

export function fromSnapshot({ organization, deleted, tokens, webhooks }: Snapshot): State {
  return {
    organization: organization && {
      ...organization,
      secrets: new Map(organization.secrets),
      databases: PersistentMap(
        organization.databases.map((database) => [
          database.name,
          { ...database, secrets: new Map(database.secrets) },
        ]),
      ),
    },
    deleted,
    tokens: PersistentMap(tokens.map((token) => [token.id, token])),
    webhooks: PersistentMap(webhooks.map((webhook) => [webhook.id, webhook])),
  };
}
