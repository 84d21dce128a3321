import type { V1Pod } from '@kubernetes/client-node';
import type { WorkloadRef } from '@outfall/domain';
import type { Observation } from '@outfall/runtime';
import type { Cluster } from './api/cluster.ts';
import { retryingConflicts } from './api/conflicts.ts';
import { type Controller, listEveryKind, patchController } from './api/controllers.ts';
import { ifNamespaceExists } from './api/namespaces.ts';
import type { Context } from './context.ts';
import { type ControllerView, viewOf } from './controller-view.ts';
import { addressOf, markedFor } from './names.ts';
import { removalPatch, UNMARK_PATCH } from './patches.ts';
import { asPod, listPods, podViewOf } from './pods.ts';
import { isTakenUp, type Progress } from './progress.ts';
import { pruneRevisions } from './prune-revisions.ts';
import { replaceStuckPod } from './stuck-pod.ts';
import { namesRevision, templateOf } from './template.ts';
import { threatToVolumes } from './volumes.ts';

/**
 * Answers with nothing once all is gone. It goes by the workload's id, so it finds a controller that has lost its
 * labels, and none that a namesake has.
 */
export function removeWorkload(context: Context, workload: WorkloadRef): Promise<Observation | undefined> {
  const { cluster } = context;
  const selection = markedFor(workload);
  return ifNamespaceExists(cluster, workload.namespace, () =>
    retryingConflicts(async () => {
      const marked = await listEveryKind(cluster, selection);
      const threat = marked
        .filter((one) => namesRevision(templateOf(one)))
        .map(threatToVolumes)
        .find(Boolean);
      if (threat) return observationOf({ phase: 'idle', detail: threat }, await listPods(cluster, selection));

      const controllers = await stopAndStrip(cluster, workload, marked);
      const views = controllers.map(viewOf);
      for (const { uid, mayBeStuck, progress } of views) {
        if (mayBeStuck && progress?.phase === 'progressing') await replaceStuckPod(cluster, selection, uid);
      }
      const isNeeded =
        controllers.some(mayMakeOldPods) ||
        (await pruneRevisions(context, workload, [], { mayLag: false })).length > 0;
      const pods = await listPods(cluster, selection);
      const users = pods.filter(namesRevision);
      if (!isNeeded && users.length === 0) {
        for (const controller of controllers) await patchController(cluster, controller, UNMARK_PATCH);
        return undefined;
      }
      const areLeaving = users.length > 0 && users.every(({ metadata }) => metadata?.deletionTimestamp);
      return observationOf(areLeaving ? LEAVING : replacementBy(views), users);
    }),
  );
}

const LEAVING: Progress = { phase: 'progressing', detail: 'Its last pods are ending.' };
const ABANDONED: Progress = {
  phase: 'idle',
  detail: 'Its Secrets stay until its pods are gone, and it has no Deployment or StatefulSet to end them.',
};

function observationOf(progress: Progress, pods: readonly V1Pod[]): Observation {
  return { ...progress, pods: pods.map(podViewOf).map(asPod) };
}

function stopAndStrip(
  cluster: Cluster,
  workload: WorkloadRef,
  controllers: readonly Controller[],
): Promise<Controller[]> {
  const removal = { workload: workload.id, address: addressOf(workload), atMs: Date.now() };
  return Promise.all(
    controllers.map((controller) => {
      const { receipt, hasDrifted } = viewOf(controller);
      const isStripped = receipt?.workload === workload.id && !receipt.intent && !hasDrifted;
      return isStripped
        ? controller
        : patchController(cluster, controller, removalPatch(controller, removal));
    }),
  );
}

/** Below a partition, a pod that is deleted comes back with the template that it had. */
function mayMakeOldPods(controller: Controller): boolean {
  if (!isTakenUp(controller)) return true;
  if (controller.kind !== 'StatefulSet') return false;
  const { spec, status } = controller;
  const isPartitioned = Boolean(spec?.replicas && spec.updateStrategy?.rollingUpdate?.partition);
  return isPartitioned && status?.currentRevision !== status?.updateRevision;
}

function replacementBy(views: readonly ControllerView[]): Progress {
  if (views.length === 0) return ABANDONED;
  return views.map(({ progress }) => progress).find((progress) => progress?.phase !== 'done') ?? LEAVING;
}
