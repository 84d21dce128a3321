import { Map as PersistentMap } from 'immutable';
import type { Token } from '../access/token.ts';
import type { Entry, Layers, Project } from '../entry.ts';
import type { Webhook } from '../events/webhook.ts';
import type { Plan } from '../plan.ts';
import { type Address, notFound } from '../uri.ts';
import type { WorkloadRef } from '../workload.ts';

export interface Scope {
  readonly id: string;
  readonly name: string;
  readonly secrets: ReadonlyMap<string, Entry>;
  /** The stream version that created it or last changed its secrets. */
  readonly version: number;
}

export interface Workload {
  readonly id: string;
  readonly service?: string;
  readonly state: 'running' | 'stopped';
  readonly project: Project;
  /** A manual save has reached it, so automatic saves wait too. */
  readonly held: boolean;
}

export interface Database extends Scope {
  /** The database's own workload comes first. */
  readonly workloads: readonly Workload[];
}

export interface Organization extends Scope {
  readonly plan: Plan;
  readonly namespace: string;
  /** Persistent, so that a change to one of 10,000 databases copies none of the others. */
  readonly databases: PersistentMap<string, Database>;
  /** Names that have secrets and no database yet. Creating the database adopts the id, and so the secrets. */
  readonly reserved: PersistentMap<string, Database>;
}

/** What a command stream adds up to. The fleet's stream, and a deleted organization's, has no organization. */
export interface State {
  readonly organization?: Organization;
  readonly deleted?: true;
  readonly tokens: PersistentMap<string, Token>;
  readonly webhooks: PersistentMap<string, Webhook>;
}

export const INITIAL_STATE: State = { tokens: PersistentMap(), webhooks: PersistentMap() };

/** A workload, with the database that it lives in. */
export interface Placed {
  readonly database: Database;
  readonly workload: Workload;
}

export function emptyDatabase(id: string, name: string): Database {
  return { id, name, secrets: new Map(), version: 0, workloads: [] };
}

/** Every scope below the organization that can hold a value. */
export function databaseScopes({ databases, reserved }: Organization): Database[] {
  return [...databases.values(), ...reserved.values()];
}

export function findOrganization(state: State, address: Address): Organization {
  if (!state.organization) throw notFound(address);
  return state.organization;
}

export function findDatabase(organization: Organization, name: string): Database {
  const database = organization.databases.get(name);
  if (!database) throw notFound({ organization: organization.name, database: name });
  return database;
}

/** The organization that an address names, and its database if it names one. */
export function findScope(
  state: State,
  address: Address,
): { organization: Organization; database?: Database } {
  const organization = findOrganization(state, address);
  return address.database === undefined
    ? { organization }
    : { organization, database: findDatabase(organization, address.database) };
}

export function findWorkload(organization: Organization, address: Address & { database: string }): Placed {
  const database = findDatabase(organization, address.database);
  const workload = database.workloads.find(({ service }) => service === address.service);
  if (!workload) throw notFound({ ...address, organization: organization.name });
  return { database, workload };
}

/** Every workload of the named database, or of them all. */
export function workloadsIn(organization: Organization, name?: string): Placed[] {
  const within = (database: Database): Placed[] =>
    database.workloads.map((workload) => ({ database, workload }));
  return name === undefined
    ? [...organization.databases.values()].flatMap(within)
    : within(findDatabase(organization, name));
}

export function refOf(organization: Organization, { database, workload }: Placed): WorkloadRef {
  return {
    id: workload.id,
    organizationId: organization.id,
    organization: organization.name,
    databaseId: database.id,
    database: database.name,
    service: workload.service,
    namespace: organization.namespace,
  };
}

export function layersOf(organization: Organization, database?: Database, workload?: Workload): Layers {
  return { organization: organization.secrets, database: database?.secrets, project: workload?.project };
}

/** A scope's ETag. It moves with what the scope sets or inherits, and never with a sibling. */
export function versionOf(organization: Organization, database?: Database): number {
  return Math.max(organization.version, database?.version ?? 0);
}

/** The layers behind any address. A database is taken to mean its own workload. */
export function layersAt(state: State, address: Address): Layers {
  const organization = findOrganization(state, address);
  if (address.database === undefined) return layersOf(organization);
  const { database, workload } = findWorkload(organization, { ...address, database: address.database });
  return layersOf(organization, database, workload);
}
