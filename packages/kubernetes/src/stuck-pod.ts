import type { V1Pod, V1StatefulSet } from '@kubernetes/client-node';
import type { Cluster } from './api/cluster.ts';
import { listControllers } from './api/controllers.ts';
import { ignoring } from './api/kubernetes-error.ts';
import type { Selection } from './names.ts';
import { listPods, podViewOf } from './pods.ts';

/**
 * A StatefulSet replaces no pod while one is not ready, even if that one is out of date. So neither a rollback
 * nor the secret that the pod lacks would ever reach it, unless it is deleted. Nor does it scale down past a second
 * pod that is not ready.
 */
export async function replaceStuckPod(cluster: Cluster, selection: Selection, uid: string): Promise<void> {
  const { namespace } = selection;
  const read = async (): Promise<V1StatefulSet | undefined> => {
    const { items } = await listControllers(cluster, 'StatefulSet', selection);
    return items.find(({ metadata }) => metadata?.uid === uid) as V1StatefulSet | undefined;
  };
  const set = await read();
  if (!set) return;
  // By the set's own selector, since a pod from before Outfall has no label of Outfall's.
  const labels = Object.entries(set.spec?.selector.matchLabels ?? {});
  const pods = await listPods(cluster, {
    namespace,
    labelSelector: labels.map((pair) => pair.join('=')).join(),
  });
  const { name, uid: podUid, resourceVersion } = stuckPod(set, pods)?.metadata ?? {};
  // A pod of a newer template than the one read would look out of date too.
  if (!name || (await read())?.metadata?.generation !== set.metadata?.generation) return;

  const body = { preconditions: { uid: podUid, resourceVersion } };
  await cluster
    .call(`delete the pod ${name}`, (options) =>
      cluster.core.deleteNamespacedPod({ namespace, name, body }, options),
    )
    .catch(ignoring(404, 409));
}

/**
 * One at a time and lowest first, and none while a pod of the new template has yet to prove itself. A stop keeps
 * Kubernetes' own order, from the highest.
 */
export function stuckPod(
  { metadata, spec, status }: V1StatefulSet,
  all: readonly V1Pod[],
): V1Pod | undefined {
  const pods = all.filter((pod) => pod.metadata?.ownerReferences?.some(({ uid }) => uid === metadata?.uid));
  const unready = pods.filter((pod) => !podViewOf(pod).ready);
  const isStopping = spec?.replicas === 0;
  const isUnderway = ({ metadata: pod }: V1Pod): boolean =>
    Boolean(pod?.deletionTimestamp) ||
    (!isStopping && pod?.labels?.['controller-revision-hash'] === status?.updateRevision);
  if (status?.observedGeneration !== metadata?.generation || unready.some(isUnderway)) return undefined;

  const first = spec?.ordinals?.start ?? 0;
  const indexOf = (pod: V1Pod): number => Number(pod.metadata?.name?.split('-').at(-1)) - first;
  const [lowest] = unready.sort((a, b) => indexOf(a) - indexOf(b));
  if (isStopping)
    return unready.slice(1).find((pod) => pods.every((other) => indexOf(other) <= indexOf(pod)));
  if (!lowest || indexOf(lowest) < (spec?.updateStrategy?.rollingUpdate?.partition ?? 0)) return undefined;
  // A gap below it is a pod that is about to be created.
  return pods.filter((pod) => indexOf(pod) < indexOf(lowest)).length === indexOf(lowest) ? lowest : undefined;
}
