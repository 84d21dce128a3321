import type { WorkloadRef } from '@outfall/domain';
import { type Cluster, MAY_LAG, METADATA_ONLY } from './api/cluster.ts';
import { retryingConflicts } from './api/conflicts.ts';
import { listEveryKind, patchController } from './api/controllers.ts';
import { ignoring } from './api/kubernetes-error.ts';
import { ifNamespaceExists } from './api/namespaces.ts';
import { addressOf, markedFor, secretName } from './names.ts';
import { removalPatch } from './patches.ts';
import { listPods } from './pods.ts';
import { secretsNeededBy, templateOf } from './template.ts';

export async function pruneRevisions(
  cluster: Cluster,
  workload: WorkloadRef,
  keep: readonly string[],
): Promise<void> {
  const kept = new Set(keep.map((revision) => secretName(workload, revision)));
  const stored = await ifNamespaceExists(cluster, workload.namespace, () =>
    listSecrets(cluster, workload, MAY_LAG),
  );
  const unkept = (stored ?? []).filter((name) => !kept.has(name));
  if (unkept.length === 0) return;
  const needed = await neededSecrets(cluster, workload);
  await deleteSecrets(
    cluster,
    workload,
    unkept.filter((name) => !needed.has(name)),
  );
}

/** Goes by the workload's id, so it finds a controller that has lost its labels, and none that a namesake has. */
export async function removeWorkload(cluster: Cluster, workload: WorkloadRef): Promise<void> {
  const receipt = { workload: workload.id, address: addressOf(workload), atMs: Date.now() };
  await ifNamespaceExists(cluster, workload.namespace, async () => {
    await retryingConflicts(async () => {
      for (const controller of await listEveryKind(cluster, markedFor(workload))) {
        await patchController(cluster, controller, removalPatch(controller, receipt));
      }
    });
    await deleteSecrets(cluster, workload, await listSecrets(cluster, workload));
  });
}

/** Reads the makers of pods before the pods, so that a pod made in between is still accounted for. */
async function neededSecrets(cluster: Cluster, workload: WorkloadRef): Promise<ReadonlySet<string>> {
  const selection = markedFor(workload);
  const controllers = await listEveryKind(cluster, selection);
  const { items: replicaSets } = await cluster.call(
    `list the ReplicaSets in ${workload.namespace}`,
    (options) => cluster.apps.listNamespacedReplicaSet(selection, options),
  );
  const live = replicaSets.filter(({ spec, status }) => spec?.replicas || status?.replicas);
  const pods = await listPods(cluster, selection);
  const users = [...controllers.map(templateOf), ...live.map(({ spec }) => spec?.template), ...pods];
  return new Set(users.flatMap((user) => secretsNeededBy(user?.spec)));
}

async function listSecrets(
  { core, call }: Cluster,
  workload: WorkloadRef,
  freshness = {},
): Promise<string[]> {
  const { items } = await call(
    `list the Secrets in ${workload.namespace}`,
    (options) => core.listNamespacedSecret({ ...markedFor(workload), ...freshness }, options),
    METADATA_ONLY,
  );
  const prefix = secretName(workload, '');
  // An empty list of metadata comes as null.
  return (items ?? []).map(({ metadata }) => metadata?.name ?? '').filter((name) => name.startsWith(prefix));
}

async function deleteSecrets(
  { core, call }: Cluster,
  { namespace }: WorkloadRef,
  names: readonly string[],
): Promise<void> {
  for (const name of names) {
    await call(`delete a Secret in ${namespace}`, (options) =>
      core.deleteNamespacedSecret({ namespace, name }, options),
    ).catch(ignoring(404));
  }
}
