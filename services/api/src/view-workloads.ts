import type { WorkloadView } from '@outfall/contract';
import {
  formatUri,
  layersOf,
  nextRestart,
  type Organization,
  type Placed,
  refOf,
  STANDARD_PORTS,
  type WorkloadStatus,
} from '@outfall/domain';
import { readObservations, readStatuses } from '@outfall/projections';
import type { Api } from './context.ts';

/** The latest revision is rendered now, so a save or an upgrade shows as pending before any worker has seen it. */
export async function viewWorkloads(
  api: Api,
  organization: Organization,
  workloads: readonly Placed[],
): Promise<WorkloadView[]> {
  const ids = workloads.map(({ workload }) => workload.id);
  const [statuses, observations] = await Promise.all([
    readStatuses(api.db, ids),
    readObservations(api.db, ids),
  ]);
  const requests = workloads.map((placed) => ({
    workload: refOf(organization, placed),
    layers: layersOf(organization, placed.database, placed.workload),
    ports: statuses.get(placed.workload.id)?.ports ?? STANDARD_PORTS,
  }));
  const latest = await api.renderer.ids(requests);

  return workloads.map((placed, index) => {
    const { id, service, state, held } = placed.workload;
    const status = statuses.get(id);
    const ports = status?.ports;
    const revision = status?.running ?? null;
    const latestRevision = (ports && latest[index]) ?? null;
    return {
      kind: service === undefined ? 'database' : 'service',
      name: service ?? placed.database.name,
      uri: formatUri(refOf(organization, placed)),
      state,
      revision,
      latestRevision,
      pending: state === 'running' && (held || isUnderway(status) || revision !== latestRevision),
      held,
      restarts: status?.restarts ?? 0,
      failure: status?.failure,
      detail: observations.get(id)?.detail,
      pods: observations.get(id)?.pods ?? [],
      otlp:
        ports && api.localCollectors && state === 'running'
          ? { http: `http://127.0.0.1:${ports.http}`, grpc: `http://127.0.0.1:${ports.grpc}` }
          : undefined,
    };
  });
}

export function isUnderway(status: WorkloadStatus | undefined): boolean {
  return !status || nextRestart(status) !== undefined || status.attempt?.outcome === undefined;
}
