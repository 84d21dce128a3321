import {
  effectiveEntries,
  formatUri,
  layersOf,
  type Organization,
  type Placed,
  published,
  refOf,
  runsLastGood,
  STANDARD_PORTS,
  type WorkloadRef,
  type WorkloadStatus,
} from '@outfall/domain';
import { readLayers, readObservations, readStatuses, type Seen } from '@outfall/projections';
import { sql } from 'kysely';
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
  const ids = workloads.map(({ workload }) => workload.id);
  const [statuses, observations] = await Promise.all([
    readStatuses(api.db, ids),
    readObservations(api.db, ids),
  ]);
  const inUse = [];
  for (const placed of workloads) {
    const status = statuses.get(placed.workload.id);
    if (!status) continue;
    const now = {
      workload: refOf(organization, placed),
      layers: layersOf(organization, placed.database, placed.workload),
      ports: status.ports ?? STANDARD_PORTS,
    };
    const known = inputsInUse(status);
    const stragglers = await inputsOfOtherPods(api, now.workload, observations.get(now.workload.id), known);
    const version = effectiveEntries(now.layers).get(key)?.version;
    for (const used of [...known, ...stragglers])
      inUse.push({ ...used, workload: now.workload, now, version, project: {} });
  }
  const layersAt = await readLayers(api.db, inUse, [key]);
  const suspects = inUse.flatMap((used) => {
    const old = effectiveEntries(layersAt(used)).get(key);
    return old && old.version !== used.version ? [{ ...used, old }] : [];
  });

  // A revision that equals the latest holds only current values, whichever saves it came from.
  const requests = [...new Set(suspects.map(({ now }) => now))];
  const latestIds = await api.renderer.ids(requests);
  const latest = new Map(requests.map((now, index) => [now, latestIds[index]]));
  return suspects
    .filter(({ now, revision }) => revision !== latest.get(now))
    .map(({ workload, old }) => ({
      uri: formatUri(workload),
      scopeId: old.scope === 'db' ? workload.databaseId : organization.id,
    }));
}

interface Used {
  readonly asOf: number;
  readonly revision?: string;
}

function inputsInUse(status: WorkloadStatus): Used[] {
  const { lastGood, attempt } = status;
  const tried = attempt?.revision !== undefined && attempt.action !== 'rollback' ? attempt : undefined;
  return [runsLastGood(status) ? lastGood : undefined, tried, published(status)].flatMap((used) =>
    used ? [{ asOf: used.asOf, revision: used.revision }] : [],
  );
}

/** Where pods are replaced by hand, one can be left on a revision that no attempt completed. */
async function inputsOfOtherPods(
  { db }: Api,
  workload: WorkloadRef,
  seen: Seen | undefined,
  known: readonly Used[],
): Promise<Used[]> {
  const revisions = (seen?.pods ?? []).flatMap(({ revision }) =>
    revision === null || known.some((used) => used.revision === revision) ? [] : [revision],
  );
  if (revisions.length === 0) return [];
  return db
    .selectFrom('events')
    .select([
      sql<number>`(data ->> 'asOf')::bigint`.as('asOf'),
      sql<string>`data ->> 'revision'`.as('revision'),
    ])
    .where('scope_id', '=', workload.databaseId)
    .where('type', '=', 'outfall.config.published.v1')
    .where(sql<string>`data ->> 'revision'`, 'in', revisions)
    .execute();
}
