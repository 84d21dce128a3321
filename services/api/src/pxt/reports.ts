import {
  findDatabase,
  findWorkload,
  type Organization,
  type OrganizationAddress,
  type Placed,
  refOf,
  type Workload,
  type WorkloadAddress,
  type WorkloadRef,
  type WorkloadStatus,
  workloadsIn,
} from '@outfall/domain';
import { readStatuses } from '@outfall/projections';
import { printable } from '@outfall/wording';
import type { Call } from '../http/call.ts';
import { isUnderway } from '../view-workloads.ts';
import { inDatabase, inOrganization, inService, operation } from './operation.ts';
import { currentReceipt } from './receipts.ts';
import { RouteCall } from './route-call.ts';

interface Summary {
  readonly workload: WorkloadRef;
  readonly state: 'AVAILABLE' | 'UPDATING' | 'STOPPING' | 'STOPPED' | 'FAILED';
  readonly failure?: string;
  /** Only after a failure, where the client needs it to retry. */
  readonly receipt?: object;
}

export const reportOperations = {
  list_dbs: operation(inOrganization, async (call, address) => ({
    reports: await readReports(call, address),
  })),

  get_db: operation(inDatabase, async (call, address) => ({
    report: (await readReports(call, address))[0],
    worker_status: [],
  })),

  list_services: operation(inDatabase, async (call, address) => {
    const organization = await organizationFor(call, 'service.list', address);
    return {
      instances: await instancesOf(call, organization, workloadsIn(organization, address.database).slice(1)),
    };
  }),

  get_service: operation(inService, async (call, address) => ({
    instance: await readInstance(call, address),
  })),
};

export async function readInstance(call: Call, address: OrganizationAddress): Promise<object | undefined> {
  const organization = await organizationFor(call, 'service.get', address);
  return (await instancesOf(call, organization, [findWorkload(organization, address as WorkloadAddress)]))[0];
}

async function readReports(call: Call, address: OrganizationAddress): Promise<object[]> {
  const { database: name } = address;
  const organization = await organizationFor(
    call,
    name === undefined ? 'database.list' : 'database.get',
    address,
  );
  const databases =
    name === undefined ? [...organization.databases.values()] : [findDatabase(organization, name)];
  const own = databases.map((database) => ({ database, workload: database.workloads[0] as Workload }));
  return (await summariesOf(call, organization, own)).map(({ workload, state, failure, receipt }) => ({
    db: workload.database,
    current: { resources: {}, state, failure_reason: failure },
    receipt,
  }));
}

async function instancesOf(
  call: Call,
  organization: Organization,
  services: readonly Placed[],
): Promise<object[]> {
  const endpoint = ownUrl(call);
  return (await summariesOf(call, organization, services)).map(({ workload, state, failure, receipt }) => ({
    service_name: workload.service,
    base_path: '',
    app_module: '',
    spec: { name: workload.service },
    state,
    error: failure,
    endpoint,
    receipt,
  }));
}

/** Outfall does not know a service's address, so it gives the one that the client came by, proxies included. */
function ownUrl({ request: { headers, protocol, host } }: Call): string {
  const forwarded = (name: string): string | undefined => headers[name]?.toString().split(',')[0]?.trim();
  return `${forwarded('x-forwarded-proto') ?? protocol}://${forwarded('x-forwarded-host') ?? host}/pxt`;
}

async function organizationFor(
  from: Call,
  route: string,
  address: OrganizationAddress,
): Promise<Organization> {
  return (await RouteCall.enter(from, route, address)).readOrganization();
}

/** In the order of their names. */
async function summariesOf(
  { api: { db } }: Call,
  organization: Organization,
  all: readonly Placed[],
): Promise<Summary[]> {
  const statuses = await readStatuses(
    db,
    all.map(({ workload }) => workload.id),
  );
  const nameOf = ({ database, workload }: Placed): string => workload.service ?? database.name;
  const summaries = [];
  for (const placed of all.toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1))) {
    const workload = refOf(organization, placed);
    const status = statuses.get(workload.id);
    const failed = status?.failure !== undefined && {
      failure: printable(status.failure),
      receipt: await currentReceipt(db, workload),
    };
    summaries.push({ workload, state: stateOf(placed.workload, status), ...failed });
  }
  return summaries;
}

/** A workload that waits for a restart is available: it runs, on its earlier revision. */
function stateOf({ state }: Workload, status: WorkloadStatus | undefined): Summary['state'] {
  if (status?.failure !== undefined) return 'FAILED';
  if (state === 'stopped') return status?.running === undefined ? 'STOPPED' : 'STOPPING';
  return isUnderway(status) || status?.release || status?.target?.state !== 'running'
    ? 'UPDATING'
    : 'AVAILABLE';
}
