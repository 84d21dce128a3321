import { Map as PersistentMap } from 'immutable';
import type { Change } from '../events/changes.ts';
import { type Impact, impactsOf } from './impact.ts';
import {
  type Database,
  emptyDatabase,
  INITIAL_STATE,
  type Organization,
  type Scope,
  type State,
  type Workload,
} from './state.ts';

/** The state after `change`, which is number `version` in its stream. */
export function evolve(state: State, change: Change, version: number): State {
  const { type, data } = change;
  switch (type) {
    case 'outfall.organization.created.v1': {
      const { organizationId: id, organization: name, plan, namespace } = data;
      const none = PersistentMap<string, Database>();
      return {
        ...state,
        organization: {
          id,
          name,
          plan,
          namespace,
          version,
          databases: none,
          reserved: none,
          secrets: new Map(),
        },
      };
    }
    case 'outfall.organization.deleted.v1':
      return { ...INITIAL_STATE, deleted: true };
    case 'outfall.token.created.v1': {
      const { token, databaseId, database } = data;
      return { ...state, tokens: state.tokens.set(token.id, { ...token, databaseId, database }) };
    }
    case 'outfall.token.revoked.v1':
      return { ...state, tokens: state.tokens.delete(data.token.id) };
    case 'outfall.webhook.added.v1': {
      const { webhook, databaseId, database } = data;
      return { ...state, webhooks: state.webhooks.set(webhook.id, { ...webhook, databaseId, database }) };
    }
    case 'outfall.webhook.removed.v1':
      return { ...state, webhooks: state.webhooks.delete(data.webhook.id) };
    default: {
      if (!state.organization) return state;
      const organization = evolveOrganization(state.organization, change, version);
      if (type !== 'outfall.database.deleted.v1') return { ...state, organization };
      const outlives = ({ databaseId }: { databaseId?: string }): boolean => databaseId !== data.databaseId;
      return {
        organization,
        tokens: state.tokens.filter(outlives),
        webhooks: state.webhooks.filter(outlives),
      };
    }
  }
}

function evolveOrganization(organization: Organization, change: Change, version: number): Organization {
  const { type, data } = change;
  if (type === 'outfall.plan.changed.v1') return { ...organization, plan: data.plan };
  if (type === 'outfall.database.deleted.v1') {
    return { ...organization, databases: organization.databases.delete(data.database) };
  }

  let next = organization;
  // An automatic save leaves every workload as it is, and an organization may have many.
  const isAutomaticSave = type === 'outfall.secrets.changed.v1' && data.apply !== 'manual';
  for (const impact of isAutomaticSave ? [] : impactsOf(organization, change)) {
    const workload = workloadAfter(impact, change);
    if (workload === impact.workload) continue;
    const database = next.databases.get(impact.database.name) ?? { ...impact.database, version };
    next = withDatabase(next, withWorkload(database, impact.workload.id, workload));
  }
  if (type === 'outfall.database.created.v1')
    return { ...next, reserved: next.reserved.delete(data.database) };
  if (type !== 'outfall.secrets.changed.v1') return next;

  const { databaseId: id, database: name } = data;
  if (id === undefined || name === undefined) return withSecrets(next, data, version);
  const database = next.databases.get(name);
  return database
    ? withDatabase(next, withSecrets(database, data, version))
    : withReservation(next, withSecrets(next.reserved.get(name) ?? emptyDatabase(id, name), data, version));
}

/** The workload as a change leaves it: the same object if untouched, and nothing once deleted. */
export function workloadAfter({ workload, kind }: Impact, { type, data }: Change): Workload | undefined {
  const updated = type === 'outfall.project.updated.v1' ? { ...workload, project: data.project } : workload;
  switch (kind) {
    case 'resolve':
    case 'scrub':
    case 'release':
      return updated;
    case 'hold':
      return updated.held ? updated : { ...updated, held: true };
    case 'refresh':
    case 'restart':
      return { ...updated, state: 'running', held: false };
    case 'stop':
      return { ...updated, state: 'stopped', held: false };
    case 'delete':
      return undefined;
  }
}

function withWorkload(database: Database, id: string, workload: Workload | undefined): Database {
  const found = database.workloads.findIndex((other) => other.id === id);
  const index = found === -1 ? database.workloads.length : found;
  return { ...database, workloads: database.workloads.toSpliced(index, 1, ...(workload ? [workload] : [])) };
}

function withDatabase(organization: Organization, database: Database): Organization {
  return { ...organization, databases: organization.databases.set(database.name, database) };
}

/** A reservation lasts as long as it has a secret. */
function withReservation(organization: Organization, database: Database): Organization {
  const others = organization.reserved.delete(database.name);
  return {
    ...organization,
    reserved: database.secrets.size > 0 ? others.set(database.name, database) : others,
  };
}

export function withSecrets<S extends Scope>(
  scope: S,
  { set, unset }: Pick<Change<'outfall.secrets.changed.v1'>['data'], 'set' | 'unset'>,
  version: number,
): S {
  const secrets = new Map(scope.secrets);
  for (const key of unset) secrets.delete(key);
  for (const { key, ...known } of set) secrets.set(key, { version, ...known });
  return { ...scope, secrets, version };
}
