import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigurationOptions, KubernetesListObject, KubernetesObject } from '@kubernetes/client-node';
import type { Cluster } from './cluster.ts';
import type { Mirror } from './mirror.ts';

const PAGE_ITEMS = 500;
const RETRY_MS = 1000;

export interface Source<Item extends KubernetesObject> {
  /** Such as `/api/v1/pods`. */
  readonly path: string;
  readonly labelSelector: string;
  list(
    page: { labelSelector: string; limit: number; _continue?: string },
    options: ConfigurationOptions,
  ): Promise<KubernetesListObject<Item>>;
}

export interface Follower {
  /** Settles when the first list has come or failed. */
  readonly tried: Promise<void>;
  hasListed(): boolean;
  /** Why the mirror is not being kept up, if it is not. */
  trouble(): string | undefined;
}

/** Keeps a mirror up until the signal. After any trouble it lists again, so nothing depends on a watch's history. */
export function follow<Item extends KubernetesObject>(
  cluster: Cluster,
  { path, labelSelector, list }: Source<Item>,
  mirror: Mirror<Item, unknown>,
  signal: AbortSignal,
): Follower {
  /** Where the next watch starts. Absent when a list is due. */
  let version: string | undefined;
  let hasListed = false;
  let trouble: string | undefined;

  async function relist(): Promise<void> {
    const items: Item[] = [];
    let metadata: KubernetesListObject<Item>['metadata'];
    do {
      const page = { labelSelector, limit: PAGE_ITEMS, _continue: metadata?._continue };
      const answer = await cluster.call(`list ${path}`, (options) => list(page, options));
      items.push(...answer.items);
      metadata = answer.metadata;
    } while (metadata?._continue);
    mirror.relisted({ items, metadata });
    version = metadata?.resourceVersion;
    hasListed = true;
    trouble = undefined;
  }

  async function watch(resourceVersion: string): Promise<void> {
    for await (const { type, object } of cluster.watch<Item>({
      path,
      labelSelector,
      resourceVersion,
      signal,
    })) {
      mirror.watched(type, object);
      version = object.metadata?.resourceVersion;
    }
  }

  function fail(error: Error): void {
    version = undefined;
    trouble = error.message;
  }

  const tried = relist().catch(fail);
  void tried.then(async () => {
    while (!signal.aborted) {
      const turn = sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      await (version ? watch(version) : relist()).catch(fail);
      // A server that ends every watch at once must not be hammered.
      await turn;
    }
  });
  return { tried, hasListed: () => hasListed, trouble: () => trouble };
}
