import type { WorkloadRef } from '@outfall/domain';
import { type Cluster, MAY_LAG, METADATA_ONLY } from './api/cluster.ts';
import { retryingConflicts } from './api/conflicts.ts';
import { type Controller, listEveryKind, patchController } from './api/controllers.ts';
import { ignoring } from './api/kubernetes-error.ts';
import { ifNamespaceExists } from './api/namespaces.ts';
import type { Context } from './context.ts';
import { viewOf } from './controller-view.ts';
import type { Fleet } from './fleet.ts';
import { markedFor, secretName } from './names.ts';
import { releasePatch } from './patches.ts';
import { listPods } from './pods.ts';
import { receiptOn } from './receipt.ts';
import { secretsNeededBy, templateOf } from './template.ts';

/** Answers with the Secrets that it had to spare, because a pod or a template needs them. */
export async function pruneRevisions(
  { cluster, fleet }: Context,
  workload: WorkloadRef,
  keep: readonly string[],
  { mayLag = true } = {},
): Promise<string[]> {
  const kept = new Set(keep.map((revision) => secretName(workload, revision)));
  const stored = await ifNamespaceExists(cluster, workload.namespace, () =>
    listSecrets(cluster, workload, mayLag ? MAY_LAG : {}),
  );
  const unkept = (stored ?? []).filter((name) => !kept.has(name));
  if (unkept.length === 0) return [];
  const needed =
    (mayLag && (await neededOnceRolledOut(fleet, workload))) ||
    (await neededSecrets(cluster, workload, await releaseFromStopped(cluster, workload, unkept)));
  await deleteSecrets(
    cluster,
    workload,
    unkept.filter((name) => !needed.has(name)),
  );
  return unkept.filter((name) => needed.has(name));
}

/** The usual case, which needs no search: once a rollout is done, nothing makes pods of another revision. */
async function neededOnceRolledOut(
  fleet: Fleet,
  workload: WorkloadRef,
): Promise<ReadonlySet<string> | undefined> {
  const controller = await fleet.readKnown(workload);
  if (!controller) return undefined;
  const { receipt, progress, hasDrifted } = viewOf(controller);
  const isRunning = receipt?.workload === workload.id && receipt.intent?.state === 'running';
  if (!isRunning || hasDrifted || progress?.phase !== 'done') return undefined;
  const { pods } = await fleet.recall(workload);
  const ofPods = pods.flatMap(({ revision }) => (revision ? [secretName(workload, revision)] : []));
  return new Set([...secretsNeededBy(templateOf(controller).spec), ...ofPods]);
}

/**
 * A stopped workload's template would hold on to a Secret whose value was erased. The stop itself leaves the
 * template, because a StatefulSet starts the pods below its partition with the one that it was stopped with.
 * Answers with the workload's controllers as they then are.
 */
function releaseFromStopped(
  cluster: Cluster,
  workload: WorkloadRef,
  unkept: readonly string[],
): Promise<Controller[]> {
  const release = (controller: Controller): Controller | Promise<Controller> => {
    const receipt = receiptOn(controller);
    if (receipt?.workload !== workload.id || receipt.intent?.state !== 'stopped') return controller;
    const holdsOn = secretsNeededBy(templateOf(controller).spec).some((name) => unkept.includes(name));
    return holdsOn ? patchController(cluster, controller, releasePatch(controller, receipt)) : controller;
  };
  return retryingConflicts(async () =>
    Promise.all((await listEveryKind(cluster, markedFor(workload))).map(release)),
  );
}

/** Reads the makers of pods before the pods, so that a pod made in between is still accounted for. */
async function neededSecrets(
  cluster: Cluster,
  workload: WorkloadRef,
  controllers: readonly Controller[],
): Promise<ReadonlySet<string>> {
  const selection = markedFor(workload);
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
  freshness: object,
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
