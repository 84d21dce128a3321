import type { Change } from '../events/changes.ts';
import { emptyDatabase, findWorkload, type Organization, type Placed, workloadsIn } from './state.ts';

/**
 * What a change means for one workload.
 * - `resolve`: its inputs moved, but its target stays.
 * - `hold`: the same, and automatic saves wait from now on.
 * - `scrub`: values were erased, so the revisions that it does not need must go.
 * - `release`: its target moves if its inputs did.
 * - `refresh`: its target moves to what would be rendered today.
 * - `restart`: the same, and its pods restart whatever the outcome.
 */
export type ImpactKind = 'resolve' | 'hold' | 'scrub' | 'release' | 'refresh' | 'restart' | 'stop' | 'delete';

export interface Impact extends Placed {
  readonly kind: ImpactKind;
}

type SecretsChanged = Change<'outfall.secrets.changed.v1'>['data'];
type Keys = { readonly set: readonly { readonly key: string }[]; readonly unset: readonly string[] };
type Created = Change<'outfall.database.created.v1'>['data'] &
  Partial<Change<'outfall.service.created.v1'>['data']>;

export function changedKeys({ set, unset }: Keys): string[] {
  return [...set.map(({ key }) => key), ...unset];
}

/** The one place that says who restarts. `organization` is the state just before the change. */
export function impactsOf(organization: Organization, { type, data }: Change): Impact[] {
  switch (type) {
    case 'outfall.secrets.changed.v1':
      return saveImpacts(organization, data);
    case 'outfall.database.created.v1':
    case 'outfall.service.created.v1':
      return [created(organization, data)];
    case 'outfall.service.started.v1':
    case 'outfall.restart.requested.v1':
      return [{ ...findWorkload(organization, data), kind: 'restart' }];
    case 'outfall.database.started.v1':
      return workloadsIn(organization, data.database).flatMap((placed): Impact[] => {
        if (placed.workload.service === undefined) return [{ ...placed, kind: 'restart' }];
        return isRunning(placed) ? [{ ...placed, kind: 'refresh' }] : [];
      });
    case 'outfall.project.updated.v1': {
      const placed = findWorkload(organization, data);
      return [{ ...placed, kind: isRunning(placed) ? 'refresh' : 'resolve' }];
    }
    case 'outfall.rollout.requested.v1': {
      // The operator's upgrade must not send out a tenant's half-finished edit.
      const included = (placed: Placed): boolean => data.rollout === undefined || !placed.workload.held;
      return all(workloadsIn(organization, data.database).filter(isRunning).filter(included), 'refresh');
    }
    case 'outfall.secrets.erased.v1':
      return all(workloadsIn(organization, data.database), 'scrub');
    case 'outfall.plan.changed.v1':
      return all(workloadsIn(organization), 'resolve');
    case 'outfall.database.stopped.v1':
    case 'outfall.service.stopped.v1':
      return [{ ...findWorkload(organization, data), kind: 'stop' }];
    case 'outfall.service.deleted.v1':
      return [{ ...findWorkload(organization, data), kind: 'delete' }];
    case 'outfall.database.deleted.v1':
      return all(workloadsIn(organization, data.database), 'delete');
    case 'outfall.organization.deleted.v1':
      return all(workloadsIn(organization), 'delete');
    case 'outfall.organization.created.v1':
    case 'outfall.key.rotated.v1':
    case 'outfall.log.recovered.v1':
    case 'outfall.rollout.paused.v1':
    case 'outfall.rollout.resumed.v1':
    case 'outfall.token.created.v1':
    case 'outfall.token.revoked.v1':
    case 'outfall.webhook.added.v1':
    case 'outfall.webhook.replayed.v1':
    case 'outfall.webhook.removed.v1':
    case 'outfall.access.denied.v1':
      return [];
  }
}

function saveImpacts(organization: Organization, save: SecretsChanged): Impact[] {
  if (save.database !== undefined && !organization.databases.has(save.database)) return [];
  const keys = changedKeys(save);
  const overrides = (key: string, { database, workload }: Placed): boolean =>
    (save.database === undefined && database.secrets.has(key)) ||
    (key === 'OTEL_EXPORTER_OTLP_ENDPOINT' && workload.project.endpoint !== undefined) ||
    (key === 'OTEL_EXPORTER_OTLP_PROTOCOL' && workload.project.protocol !== undefined);

  return workloadsIn(organization, save.database)
    .filter((placed) => keys.some((key) => !overrides(key, placed)))
    .map((placed) => {
      if (!isRunning(placed)) return { kind: 'resolve', ...placed };
      return { kind: save.apply === 'manual' || placed.workload.held ? 'hold' : 'release', ...placed };
    });
}

function created(organization: Organization, data: Created): Impact {
  const { workloadId: id, databaseId, database: name, service, project = {} } = data;
  const database =
    organization.databases.get(name) ?? organization.reserved.get(name) ?? emptyDatabase(databaseId, name);
  return { database, workload: { id, service, project, state: 'running', held: false }, kind: 'restart' };
}

function isRunning({ workload }: Placed): boolean {
  return workload.state === 'running';
}

function all(workloads: readonly Placed[], kind: ImpactKind): Impact[] {
  return workloads.map((placed) => ({ kind, ...placed }));
}
