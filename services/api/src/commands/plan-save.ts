import { isDeepStrictEqual } from 'node:util';
import type { SavePlan } from '@outfall/contract';
import {
  type Backend,
  type Change,
  changedKeys,
  credentialKeys,
  evolve,
  findScope,
  findWorkload,
  formatUri,
  impactsOf,
  isBackendKey,
  type Layers,
  layersOf,
  type Organization,
  type OrganizationAddress,
  type Placed,
  refOf,
  resolveBackends,
  type Save,
  STANDARD_PORTS,
  type State,
} from '@outfall/domain';
import { valueId } from '@outfall/keyring';
import type { Renderer, RenderRequest } from '@outfall/revision';

export const EMPTY_PLAN: SavePlan = {
  backends: { added: [], changed: [], removed: [] },
  overrides: [],
  restarts: [],
};

interface PlannedSave {
  readonly address: OrganizationAddress;
  readonly save: Save;
  readonly change: Change<'outfall.secrets.changed.v1'>;
  readonly version: number;
}

/** It renders what the config worker would, so the workloads that it names are the ones that would restart. */
export async function planSave(renderer: Renderer, state: State, planned: PlannedSave): Promise<SavePlan> {
  const { address, save, change, version } = planned;
  const before = findScope(state, address);
  const after = findScope(evolve(state, change, version), address);
  const scopeId = (before.database ?? before.organization).id;
  const unsaved = new Map(save.set.map(({ key, value }) => [valueId({ scopeId, key, version }), value]));

  const released = impactsOf(before.organization, change).filter(({ kind }) => kind === 'release');
  const alike = [...Map.groupBy(released, likenessUnder(change)).values()];
  const requests = alike.flatMap(([placed]) =>
    placed ? [requestIn(before.organization, placed), requestIn(after.organization, placed)] : [],
  );
  const ids = await renderer.ids(requests, unsaved);
  const moved = alike.filter((_, index) => ids[2 * index] !== ids[2 * index + 1]);
  const restarts = moved.flat().map((placed) => formatUri(refOf(before.organization, placed)));

  const layersIn = ({ organization, database }: typeof before): Layers =>
    layersOf(organization, database, database?.workloads[0]);
  const set = change.data.set.map(({ key }) => key);
  return {
    backends: compareBackends(layersIn(before), layersIn(after), changedKeys(change.data)),
    overrides: before.database ? set.filter((key) => before.organization.secrets.has(key)) : [],
    restarts: restarts.sort(),
  };
}

/**
 * A save moves the revisions of all workloads that are alike, or of none, so one is rendered for them all. A
 * database's own variables have no bearing on that, unless the save names them too.
 */
function likenessUnder({ data }: PlannedSave['change']): (placed: Placed) => string {
  const changed = new Set(changedKeys(data));
  return ({ database, workload }) => {
    const bears = [...database.secrets.keys()].some((key) => changed.has(key) || isBackendKey(key));
    return JSON.stringify([workload.project, bears && database.id]);
  };
}

function requestIn(
  organization: Organization,
  { database: { name }, workload: { service } }: Placed,
): RenderRequest {
  const placed = findWorkload(organization, { database: name, service });
  const layers = layersOf(organization, placed.database, placed.workload);
  return { workload: refOf(organization, placed), layers, ports: STANDARD_PORTS };
}

function compareBackends(before: Layers, after: Layers, keys: readonly string[]): SavePlan['backends'] {
  const active = (layers: Layers): Map<string, Backend> =>
    new Map(
      resolveBackends(layers).flatMap((backend) =>
        backend.active ? [[backend.name, { ...backend, sources: {} }]] : [],
      ),
    );
  const [old, now] = [active(before), active(after)];
  const differs = (backend: Backend): boolean =>
    !isDeepStrictEqual(backend, old.get(backend.name)) ||
    credentialKeys([backend]).some((key) => keys.includes(key));
  return {
    added: [...now.keys()].filter((name) => !old.has(name)),
    changed: [...now.values()]
      .filter((backend) => old.has(backend.name) && differs(backend))
      .map(({ name }) => name),
    removed: [...old.keys()].filter((name) => !now.has(name)),
  };
}
