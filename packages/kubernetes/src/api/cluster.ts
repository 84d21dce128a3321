import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiException, AppsV1Api, ConfigurationOptions, CoreV1Api } from '@kubernetes/client-node';
import { KubernetesError } from './kubernetes-error.ts';

export interface Deadlines {
  /** For a whole request, and for the start of a watch's answer. */
  readonly requestMs: number;
  /** The server ends a watch after this long. One that outlasts it by the grace has stalled. */
  readonly watchS: number;
  readonly watchGraceMs: number;
}

const DEADLINES: Deadlines = { requestMs: 15_000, watchS: 45, watchGraceMs: 10_000 };
const THROTTLED_TRIES = 3;
const MAX_RETRY_AFTER_S = 2;

type Headers = Readonly<Record<string, string>>;

/** Has a list answer with metadata alone, so that no Secret's data travels. */
export const METADATA_ONLY: Headers = {
  Accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1',
};

/** Has a list come from the API server's memory, a moment behind. Else older clusters read the namespace from etcd. */
export const MAY_LAG = { resourceVersion: '0' };

export interface Watch {
  readonly path: string;
  readonly labelSelector: string;
  readonly resourceVersion: string;
  readonly signal: AbortSignal;
}

export interface WatchEvent<Item> {
  readonly type: string;
  readonly object: Item;
}

export interface Cluster {
  readonly core: CoreV1Api;
  readonly apps: AppsV1Api;
  /** Ends when the server ends it, or at the signal. It throws only `KubernetesError`. */
  watch<Item>(watch: Watch): AsyncIterable<WatchEvent<Item>>;
  /**
   * Every other request goes through here. It sets a deadline, waits out brief throttling, and throws only
   * `KubernetesError`. Longer trouble is left to the caller's durable retry.
   */
  call<T>(action: string, send: (options: ConfigurationOptions) => Promise<T>, headers?: Headers): Promise<T>;
}

/** Through a kubeconfig file, else as this pod's service account. The client is large, so it loads only here. */
export async function connectCluster(
  kubeconfig: string | undefined,
  deadlines = DEADLINES,
): Promise<Cluster> {
  const client = await import('@kubernetes/client-node');
  const { KeepAliveConfig } = await import('./keep-alive.ts');
  const { watchEvents } = await import('./watch.ts');

  const config = new KeepAliveConfig();
  if (kubeconfig) config.loadFromFile(kubeconfig);
  else config.loadFromCluster();

  function optionsWith(headers: Headers): ConfigurationOptions {
    const middleware: NonNullable<ConfigurationOptions['middleware']>[number] = {
      pre(request) {
        request.setSignal(AbortSignal.timeout(deadlines.requestMs));
        for (const [name, value] of Object.entries(headers)) request.setHeaderParam(name, value);
        return new client.Observable(Promise.resolve(request));
      },
      post: (response) => new client.Observable(Promise.resolve(response)),
    };
    return { middleware: [middleware], middlewareMergeStrategy: 'append' };
  }

  return {
    core: config.makeApiClient(client.CoreV1Api),
    apps: config.makeApiClient(client.AppsV1Api),
    watch: (watch) => watchEvents(config, deadlines, watch),
    async call(action, send, headers = {}) {
      for (let tries = 1; ; tries += 1) {
        try {
          return await send(optionsWith(headers));
        } catch (error) {
          const answer = error as ApiException<unknown>;
          if (answer.code !== 429 || tries === THROTTLED_TRIES) throw new KubernetesError(action, error);
          await sleep(1000 * Math.min(Number(answer.headers['retry-after']) || 1, MAX_RETRY_AFTER_S));
        }
      }
    },
  };
}
