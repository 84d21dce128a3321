import type { V1Deployment, V1Pod, V1StatefulSet } from '@kubernetes/client-node';
import type { WorkloadRef } from '@outfall/domain';
import { type Cluster, MAY_LAG } from './api/cluster.ts';
import {
  type Controller,
  KINDS,
  type Kind,
  listControllers,
  readController,
  withKind,
} from './api/controllers.ts';
import { type Follower, follow } from './api/follow.ts';
import { Mirror } from './api/mirror.ts';
import { type ControllerView, viewOf } from './controller-view.ts';
import { addressIn, addressOf, DB_LABEL, labelledAs, ORG_LABEL, WORKLOAD_LABEL } from './names.ts';
import { type PodView, podViewOf } from './pods.ts';

type Controllers = Mirror<V1Deployment | V1StatefulSet, ControllerView>;

/** The labelled controllers and Outfall's pods in the whole cluster, kept in memory by three watches. */
export class Fleet {
  readonly #cluster: Cluster;
  readonly #controllers: Record<Kind, Controllers>;
  readonly #pods: Mirror<V1Pod, PodView & { readonly workloadId: string }>;
  /** Who has asked about each address. A controller that has just appeared does not name its workload's id. */
  readonly #askers = new Map<string, Set<string>>();
  #followers: Follower[] = [];
  #changed = (_workloadId: string): void => {};

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.#controllers = { Deployment: this.#mirror('Deployment'), StatefulSet: this.#mirror('StatefulSet') };
    const idOf = ({ metadata }: V1Pod): string => metadata?.labels?.[WORKLOAD_LABEL] ?? '';
    this.#pods = new Mirror({
      keyOf: (pod: V1Pod) => `${pod.metadata?.namespace}/${idOf(pod)}`,
      viewOf: (pod) => ({ ...podViewOf(pod), workloadId: idOf(pod) }),
      changed: (_key, { workloadId }) => this.#changed(workloadId),
    });
  }

  watch(changed: (workloadId: string) => void, signal: AbortSignal): void {
    const cluster = this.#cluster;
    this.#changed = changed;
    const controllers = KINDS.map((kind) =>
      follow<V1Deployment | V1StatefulSet>(
        cluster,
        {
          path: `/apis/apps/v1/${kind.toLowerCase()}s`,
          labelSelector: `${ORG_LABEL},${DB_LABEL}`,
          list: (page, options) => cluster.apps[`list${kind}ForAllNamespaces`](page, options),
        },
        this.#controllers[kind],
        signal,
      ),
    );
    const pods = follow(
      cluster,
      {
        path: '/api/v1/pods',
        labelSelector: WORKLOAD_LABEL,
        list: (page, options) => cluster.core.listPodForAllNamespaces(page, options),
      },
      this.#pods,
      signal,
    );
    this.#followers = [...controllers, pods];
  }

  /** Why what is in memory may be out of date. */
  trouble(): string | undefined {
    return this.#followers.map((follower) => follower.trouble()).find(Boolean);
  }

  /** From memory. It throws until everything has been listed once, when every workload would seem missing. */
  async recall(workload: WorkloadRef): Promise<{ views: ControllerView[]; pods: PodView[] }> {
    await Promise.all(this.#followers.map(({ tried }) => tried));
    if (this.#followers.length === 0 || !this.#followers.every((follower) => follower.hasListed())) {
      throw new Error(this.trouble() ?? 'The runtime has not been started.');
    }
    this.#askers.getOrInsertComputed(addressOf(workload), () => new Set()).add(workload.id);
    return {
      views: this.viewsOf(workload),
      pods: this.#pods
        .get(`${workload.namespace}/${workload.id}`)
        .filter(({ hasEnded }) => !hasEnded)
        .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true })),
    };
  }

  /** From memory, which is empty until the first list has come. */
  viewsOf(workload: WorkloadRef): ControllerView[] {
    return KINDS.flatMap((kind) => this.#controllers[kind].get(addressOf(workload)));
  }

  /**
   * From the API server, by name, if memory holds exactly one. A search by labels makes the server go through the
   * whole namespace.
   */
  async readKnown(workload: WorkloadRef): Promise<Controller | undefined> {
    const [known, other] = this.viewsOf(workload);
    if (!known || other || this.trouble()) return undefined;
    const found = await readController(this.#cluster, known.kind, {
      namespace: workload.namespace,
      name: known.name,
    });
    if (found?.metadata?.uid !== known.uid || addressIn(found.metadata) !== addressOf(workload))
      return undefined;
    this.put(found);
    return found;
  }

  /** From the API server, by its labels. */
  async read(workload: WorkloadRef, { mayLag = false } = {}): Promise<Controller[]> {
    const found = await Promise.all(
      KINDS.map(async (kind) => {
        const list = await listControllers(this.#cluster, kind, {
          ...labelledAs(workload),
          ...(mayLag && MAY_LAG),
        });
        this.#controllers[kind].putAll(addressOf(workload), list);
        return list.items;
      }),
    );
    return found.flat();
  }

  put(controller: Controller): void {
    this.#controllers[controller.kind].put(controller);
  }

  forget(workload: WorkloadRef): void {
    const askers = this.#askers.get(addressOf(workload));
    askers?.delete(workload.id);
    if (askers?.size === 0) this.#askers.delete(addressOf(workload));
  }

  #mirror(kind: Kind): Controllers {
    return new Mirror({
      keyOf: ({ metadata }) => addressIn(metadata),
      viewOf: (item) => viewOf(withKind(kind, item)),
      changed: (address, { receipt }) => {
        for (const id of this.#askers.get(address) ?? []) this.#changed(id);
        if (receipt?.intent) this.#changed(receipt.workload);
      },
    });
  }
}
