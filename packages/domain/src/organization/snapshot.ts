import { Map as PersistentMap } from 'immutable';
import type { Token } from '../access/token.ts';
import type { Entry } from '../entry.ts';
import type { Webhook } from '../events/webhook.ts';
import type { Database, Organization, Scope, State } from './state.ts';

/** Raise it when `State` or `evolve` changes. Snapshots of another format are ignored, and made anew. */
export const SNAPSHOT_FORMAT = 3;

type Plain<S extends Scope> = Omit<S, 'secrets' | 'databases' | 'reserved'> & {
  readonly secrets: [string, Entry][];
};

export interface Snapshot {
  readonly organization?: Plain<Organization> & Readonly<Record<'databases' | 'reserved', Plain<Database>[]>>;
  readonly deleted?: true;
  readonly tokens: Token[];
  readonly webhooks: Webhook[];
}

export function toSnapshot({ organization, deleted, tokens, webhooks }: State): Snapshot {
  return {
    organization: organization && {
      ...organization,
      secrets: [...organization.secrets],
      databases: toList(organization.databases),
      reserved: toList(organization.reserved),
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
      databases: fromList(organization.databases),
      reserved: fromList(organization.reserved),
    },
    deleted,
    tokens: PersistentMap(tokens.map((token) => [token.id, token])),
    webhooks: PersistentMap(webhooks.map((webhook) => [webhook.id, webhook])),
  };
}

function toList(databases: PersistentMap<string, Database>): Plain<Database>[] {
  return [...databases.values()].map((database) => ({ ...database, secrets: [...database.secrets] }));
}

function fromList(databases: readonly Plain<Database>[]): PersistentMap<string, Database> {
  return PersistentMap(
    databases.map((database) => [database.name, { ...database, secrets: new Map(database.secrets) }]),
  );
}
