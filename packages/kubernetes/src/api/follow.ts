import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigurationOptions, KubernetesListObject, KubernetesObject } from '@kubernetes/client-node';
import type { Cluster } from './cluster.ts';
import { KubernetesError } from './kubernetes-error.ts';
import type { Mirror } from './mirror.ts';

const PAGE_ITEMS = 500;
/** The server ends a watch after this long. One that outlasts it by the grace has stalled. */
const WATCH_S = 45;
const WATCH_GRACE_MS = 10_000;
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

  function watch(): Promise<void> {
    return new Promise((resolve, reject) => {
      const deadline = setTimeout(() => end({ code: 'stalled' }), WATCH_S * 1000 + WATCH_GRACE_MS);
      const stop = (): void => end();
      let isOver = false;

      function end(error?: unknown): void {
        if (isOver) return;
        isOver = true;
        clearTimeout(deadline);
        signal.removeEventListener('abort', stop);
        opening.then((connection) => connection.abort(), reject);
        if (error) reject(new KubernetesError(`watch ${path}`, error));
        else resolve();
      }

      function take(type: string, item: Item): void {
        if (type === 'ERROR') end(item);
        if (isOver) return;
        mirror.watched(type, item);
        version = item.metadata?.resourceVersion;
      }

      const query = { labelSelector, resourceVersion: version, timeoutSeconds: WATCH_S };
      const opening = cluster.watch.watch(path, { ...query, allowWatchBookmarks: true }, take, (error) =>
        queueMicrotask(() => end(error)),
      );
      opening.catch(end);
      signal.addEventListener('abort', stop);
    });
  }

  function fail(error: Error): void {
    version = undefined;
    trouble = error.message;
  }

  const tried = relist().catch(fail);
  void tried.then(async () => {
    while (!signal.aborted) {
      const turn = sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      await (version ? watch() : relist()).catch(fail);
      // A server that ends every watch at once must not be hammered.
      await turn;
    }
  });
  return { tried, hasListed: () => hasListed, trouble: () => trouble };
}
