import type { V1Deployment, V1StatefulSet } from '@kubernetes/client-node';
import type { Observation } from '@outfall/runtime';
import { type Controller, titleOf } from './api/controllers.ts';
import type { Receipt } from './receipt.ts';

export type Progress = Pick<Observation, 'phase' | 'detail'>;

const DONE: Progress = { phase: 'done' };

/** How far Kubernetes has got with the intent on a controller's receipt. */
export function progressOf(controller: Controller, receipt: Receipt): Progress {
  const { spec, status } = controller;
  const title = titleOf(controller);
  if (!isTakenUp(controller)) {
    return { phase: 'progressing', detail: `Kubernetes has yet to take up the change to ${title}.` };
  }
  const wanted = spec?.replicas ?? 1;
  if (receipt.intent ? receipt.intent.state === 'stopped' : wanted === 0) {
    return status?.replicas ? { phase: 'progressing', detail: `${title} still has pods.` } : DONE;
  }
  if (wanted === 0) return { phase: 'idle', detail: `${title} is scaled to zero.` };

  const { replicas = 0, updatedReplicas: updated = 0, availableReplicas: available = 0 } = status ?? {};
  if ([replicas, updated, available].every((count) => count === wanted)) return DONE;
  const standstill =
    controller.kind === 'Deployment'
      ? ofDeployment(controller, title, receipt)
      : ofStatefulSet(controller, title, wanted);
  const counts = `${updated} of ${wanted} pods updated, and ${replicas - available} not ready`;
  return standstill ?? { phase: 'progressing', detail: `${title} has ${counts}.` };
}

export function isTakenUp({ metadata, status }: Controller): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata?.generation ?? 0);
}

function ofDeployment(
  { spec, status }: V1Deployment,
  title: string,
  { atMs }: Receipt,
): Progress | undefined {
  if (spec?.paused) return { phase: 'idle', detail: `${title} is paused.` };
  // The condition of a rollout that failed lingers into the rollback.
  const expired = status?.conditions?.some(
    ({ reason, lastUpdateTime = 0 }) =>
      reason === 'ProgressDeadlineExceeded' && new Date(lastUpdateTime).getTime() > atMs,
  );
  return expired ? { phase: 'failed', detail: `${title} passed its progress deadline.` } : undefined;
}

function ofStatefulSet({ spec, status }: V1StatefulSet, title: string, wanted: number): Progress | undefined {
  const { updatedReplicas: updated = 0, availableReplicas: available = 0 } = status ?? {};
  if (updated >= wanted) return undefined;
  if (spec?.updateStrategy?.type === 'OnDelete') {
    return { phase: 'idle', detail: `${title} updates OnDelete: each pod changes when it is deleted.` };
  }
  const partition = spec?.updateStrategy?.rollingUpdate?.partition ?? 0;
  const isHeld =
    partition >= wanted || (partition > 0 && updated >= wanted - partition && available === wanted);
  return isHeld
    ? { phase: 'idle', detail: `${title} has a partition, which holds back the pods below ${partition}.` }
    : undefined;
}
