import type { V1Pod } from '@kubernetes/client-node';
import type { Pod } from '@outfall/runtime';
import type { Cluster } from './api/cluster.ts';
import { REQUEST_ANNOTATION, REVISION_ANNOTATION, type Selection } from './names.ts';

export interface PodView extends Pod {
  readonly request: number;
  readonly isPending: boolean;
  readonly hasEnded: boolean;
  /** Kubernetes' one word for why it is not ready. Its longer messages can quote the container's output. */
  readonly trouble?: string;
}

const ON_ITS_WAY = new Set(['PodInitializing', 'ContainerCreating']);

export function podViewOf({ metadata, status = {} }: V1Pod): PodView {
  const { phase, conditions = [], initContainerStatuses = [], containerStatuses = [] } = status;
  const waiting = [...initContainerStatuses, ...containerStatuses].flatMap(({ name, state }) => {
    const reason = state?.waiting?.reason;
    return reason && !ON_ITS_WAY.has(reason) ? [`${reason} in the container ${name}`] : [];
  });
  const unscheduled = conditions.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  return {
    name: metadata?.name ?? '',
    revision: metadata?.annotations?.[REVISION_ANNOTATION] ?? null,
    ready:
      !metadata?.deletionTimestamp &&
      conditions.some(({ type, status }) => type === 'Ready' && status === 'True'),
    request: Number(metadata?.annotations?.[REQUEST_ANNOTATION] ?? 0),
    isPending: phase === 'Pending',
    hasEnded: phase === 'Succeeded' || phase === 'Failed',
    trouble: waiting[0] ?? unscheduled?.reason,
  };
}

export function asPod({ name, revision, ready }: PodView): Pod {
  return { name, revision, ready };
}

/** Those that run or are about to. An evicted pod can linger for days. */
export async function listPods({ core, call }: Cluster, selection: Selection): Promise<V1Pod[]> {
  const { items } = await call(`list the pods in ${selection.namespace}`, (options) =>
    core.listNamespacedPod(selection, options),
  );
  return items.filter((pod) => !podViewOf(pod).hasEnded);
}
