import { setTimeout as sleep } from 'node:timers/promises';
import type {
  ApiException,
  AppsV1Api,
  ConfigurationOptions,
  CoreV1Api,
  KubeConfig,
  Watch,
} from '@kubernetes/client-node';
import { keepingAlive } from './keep-alive.ts';
import { KubernetesError } from './kubernetes-error.ts';

const REQUEST_TIMEOUT_MS = 15_000;
const THROTTLED_TRIES = 3;
const MAX_RETRY_AFTER_S = 2;

type Headers = Readonly<Record<string, string>>;

/** Has a list answer with metadata alone, so that no Secret's data travels. */
export const METADATA_ONLY: Headers = {
  Accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1',
};

/** Has a list come from the API server's memory, a moment behind. Else older clusters read the namespace from etcd. */
export const MAY_LAG = { resourceVersion: '0' };

export interface Cluster {
  readonly core: CoreV1Api;
  readonly apps: AppsV1Api;
  readonly watch: Watch;
  /**
   * Every request goes through here. It sets a deadline, waits out brief throttling, and throws only
   * `KubernetesError`. Longer trouble is left to the caller's durable retry.
   */
  call<T>(action: string, send: (options: ConfigurationOptions) => Promise<T>, headers?: Headers): Promise<T>;
}

/** Through a kubeconfig file, else as this pod's service account. The client is large, so it loads only here. */
export async function connectCluster(kubeconfig: string | undefined): Promise<Cluster> {
  const client = await import('@kubernetes/client-node');

  /** A watch cannot be aborted before its answer starts, so that wait needs a deadline of its own. */
  class Config extends client.KubeConfig {
    override applyToFetchOptions(options: object): ReturnType<KubeConfig['applyToFetchOptions']> {
      return super.applyToFetchOptions({ ...options, timeout: REQUEST_TIMEOUT_MS });
    }
  }
  const config = new Config();
  if (kubeconfig) config.loadFromFile(kubeconfig);
  else config.loadFromCluster();

  const keepAlive = keepingAlive();

  function optionsWith(headers: Headers): ConfigurationOptions {
    const middleware: NonNullable<ConfigurationOptions['middleware']>[number] = {
      pre(request) {
        keepAlive(request);
        request.setSignal(AbortSignal.timeout(REQUEST_TIMEOUT_MS));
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
    watch: new client.Watch(config),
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
