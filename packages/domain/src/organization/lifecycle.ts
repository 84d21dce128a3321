import { keepsApproval } from '../backends/index.ts';
import type { Project } from '../entry.ts';
import type { Change } from '../events/changes.ts';
import type { Plan } from '../plan.ts';
import { Refusal } from '../refusal.ts';
import { type Address, formatUri } from '../uri.ts';
import {
  findDatabase,
  findOrganization,
  findScope,
  findWorkload,
  type State,
  type Workload,
} from './state.ts';

const MAX_SERVICES = 1000;

/** Each decider here answers with the change to record, or with nothing when there is nothing to do. */
export type Decided = Change | undefined;

export type OrganizationAddress = Address & { readonly organization: string };
export type WorkloadAddress = OrganizationAddress & { readonly database: string };

export function createOrganization(
  state: State,
  id: string,
  { name, plan = 'community', namespace = name }: { name: string; plan?: Plan; namespace?: string },
): Change {
  if (state.organization || state.deleted) throw alreadyExists({ organization: name });
  return {
    type: 'outfall.organization.created.v1',
    subject: formatUri({ organization: name }),
    data: { organizationId: id, organization: name, plan, namespace },
  };
}

export function deleteOrganization(state: State, address: OrganizationAddress): Change {
  findOrganization(state, address);
  return { type: 'outfall.organization.deleted.v1', subject: formatUri(address), data: {} };
}

export function changePlan(state: State, address: OrganizationAddress, plan: Plan): Decided {
  if (findOrganization(state, address).plan === plan) return undefined;
  return { type: 'outfall.plan.changed.v1', subject: formatUri(address), data: { plan } };
}

export function createDatabase(
  state: State,
  address: WorkloadAddress,
  ids: { databaseId: string; workloadId: string },
): Change {
  const { databases, reserved } = findOrganization(state, address);
  if (databases.has(address.database)) throw alreadyExists(address);
  const databaseId = reserved.get(address.database)?.id ?? ids.databaseId;
  const data = { ...ids, databaseId, database: address.database };
  return { type: 'outfall.database.created.v1', subject: formatUri(address), data };
}

export function createService(
  state: State,
  address: WorkloadAddress & { service: string },
  id: string,
): Change {
  const { workloads, ...database } = findDatabase(findOrganization(state, address), address.database);
  const { service } = address;
  if (workloads.some((workload) => workload.service === service)) throw alreadyExists(address);
  if (workloads.length > MAX_SERVICES) {
    throw new Refusal('limit_exceeded', `A database has at most ${MAX_SERVICES} services.`);
  }
  const project = workloads[0]?.project ?? {};
  return {
    type: 'outfall.service.created.v1',
    subject: formatUri(address),
    data: { databaseId: database.id, database: database.name, service, workloadId: id, project },
  };
}

export function startWorkload(state: State, address: WorkloadAddress): Decided {
  return locate(state, address).workload.state === 'running'
    ? undefined
    : transition(state, address, 'started');
}

export function stopWorkload(state: State, address: WorkloadAddress): Decided {
  return locate(state, address).workload.state === 'stopped'
    ? undefined
    : transition(state, address, 'stopped');
}

/** Deleting a database's own workload deletes the database. */
export function deleteWorkload(state: State, address: WorkloadAddress): Change {
  return transition(state, address, 'deleted');
}

export function requestRestart(state: State, address: WorkloadAddress): Change {
  const { workload, subject, data } = locate(state, address);
  if (workload.state === 'stopped') {
    throw new Refusal('conflict', `${subject} is stopped. Start it, and it runs the newest revision.`);
  }
  return { type: 'outfall.restart.requested.v1', subject, data };
}

export function updateProject(state: State, address: WorkloadAddress, project: Project): Decided {
  const { workload, subject, data } = locate(state, address);
  const { endpoint, protocol, confined } = workload.project;
  const approved = confined && !project.confined;
  if (project.endpoint === endpoint && project.protocol === protocol && !approved) return undefined;
  const { confined: _, ...unconfined } = project;
  const updated = keepsApproval(project.endpoint, endpoint, confined) ? unconfined : project;
  return { type: 'outfall.project.updated.v1', subject, data: { ...data, project: updated } };
}

export function requestRollout(state: State, address: OrganizationAddress, rollout?: number): Change {
  const { database } = findScope(state, address);
  const data = { databaseId: database?.id, database: database?.name, rollout };
  return { type: 'outfall.rollout.requested.v1', subject: formatUri(address), data };
}

function transition(state: State, address: WorkloadAddress, verb: 'started' | 'stopped' | 'deleted'): Change {
  const { subject, data } = locate(state, address);
  const { service, ...database } = data;
  return service === undefined
    ? { type: `outfall.database.${verb}.v1`, subject, data: database }
    : { type: `outfall.service.${verb}.v1`, subject, data: { ...database, service } };
}

interface Located {
  readonly workload: Workload;
  readonly subject: string;
  readonly data: Change<'outfall.restart.requested.v1'>['data'];
}

function locate(state: State, address: WorkloadAddress): Located {
  const { database, workload } = findWorkload(findOrganization(state, address), address);
  const data = { databaseId: database.id, database: database.name, service: workload.service };
  return { workload, subject: formatUri(address), data };
}

function alreadyExists(address: Address): Refusal {
  return new Refusal('already_exists', `${formatUri(address)} exists already.`);
}
