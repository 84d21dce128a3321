import {
  effectiveEntries,
  formatUri,
  layersOf,
  type Organization,
  type Placed,
  published,
  refOf,
  STANDARD_PORTS,
  type WorkloadStatus,
} from '@outfall/domain';
import { readLayers, readStatuses } from '@outfall/projections';
import type { Api } from '../context.ts';

const WORKLOADS_AT_ONCE = 200;

export interface Stale {
  readonly uri: string;
  /** Whose old value it is: the organization's id or the database's. */
  readonly scopeId: string;
}

/** The workloads that run another value of the key than they would start with, or are about to. */
export async function findStale(
  api: Api,
  organization: Organization,
  workloads: readonly Placed[],
  key: string,
): Promise<Stale[]> {
  const stale: Stale[] = [];
  for (let start = 0; start < workloads.length; start += WORKLOADS_AT_ONCE) {
    stale.push(
      ...(await findAmong(api, organization, workloads.slice(start, start + WORKLOADS_AT_ONCE), key)),
    );
  }
  return stale;
}

async function findAmong(
  api: Api,
  organization: Organization,
  workloads: readonly Placed[],
  key: string,
): Promise<Stale[]> {
  const statuses = await readStatuses(
    api.db,
    workloads.map(({ workload }) => workload.id),
  );
  const inUse = workloads.flatMap((placed) => {
    const status = statuses.get(placed.workload.id);
    const now = {
      workload: refOf(organization, placed),
      layers: layersOf(organization, placed.database, placed.workload),
    };
    return status
      ? inputsInUse(status).map((used) => ({
          ...now,
          ...used,
          project: {},
          ports: status.ports ?? STANDARD_PORTS,
        }))
      : [];
  });
  const layersAt = await readLayers(api.db, inUse);
  const suspects = inUse.flatMap((used) => {
    const old = effectiveEntries(layersAt(used)).get(key);
    return old && old.version !== effectiveEntries(used.layers).get(key)?.version ? [{ ...used, old }] : [];
  });

  // A revision that equals the latest holds only current values, whichever saves it came from.
  const latest = await api.renderer.render(suspects);
  return suspects
    .filter(({ revision }, index) => revision !== latest[index]?.revision.id)
    .map(({ workload, old }) => ({
      uri: formatUri(workload),
      scopeId: old.scope === 'db' ? workload.databaseId : organization.id,
    }));
}

function inputsInUse(status: WorkloadStatus): { asOf: number; revision?: string }[] {
  const { running, lastGood, attempt } = status;
  const tried = attempt?.revision !== undefined && attempt.action !== 'rollback' ? attempt : undefined;
  return [running === undefined ? undefined : lastGood, tried, published(status)].flatMap((used) =>
    used ? [{ asOf: used.asOf, revision: used.revision }] : [],
  );
}
