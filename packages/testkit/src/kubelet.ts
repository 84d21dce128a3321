import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod, V1PodStatus } from '@kubernetes/client-node';
import { generate } from 'selfsigned';
import { inPodNetwork, type RunningSidecar, readPodInputs, startSidecar } from './kubelet-pod.ts';
import type { KubernetesAdmin } from './kubernetes-admin.ts';

const NODE = 'stand-in';
const RETRY_MS = 250;

export interface SeenPod {
  readonly pod: V1Pod;
  /** The first container's, once its Secrets have been read. */
  env?: Record<string, string>;
  sidecar?: RunningSidecar;
  isGone?: boolean;
}

export interface Kubelet {
  /** Every pod that has existed, oldest first. */
  readonly seen: SeenPod[];
  /** Whether the application comes up. The pod is pending until this answers. */
  comesUp(seen: SeenPod): Promise<boolean> | boolean;
  /** Namespaces whose sidecars are really started. Elsewhere pods only get a status. */
  readonly runsSidecarsIn: Set<string>;
  /** It tries again after any error, so this is for explaining a test that fails. */
  lastError?: string;
  stop(): Promise<void>;
}

/** Stands in for the scheduler and the kubelet. */
export async function startKubelet(admin: KubernetesAdmin): Promise<Kubelet> {
  const byUid = new Map<string | undefined, SeenPod>();
  let isStopped = false;

  const { private: key, cert } = await generate([{ name: 'commonName', value: NODE }], {
    algorithm: 'sha256',
  });
  const logs = createServer({ key, cert }, async ({ url = '' }, response) => {
    const found = kubelet.seen.findLast(({ pod: { metadata } }) =>
      url.startsWith(`/containerLogs/${metadata?.namespace}/${metadata?.name}/`),
    );
    response.end(await found?.sidecar?.log());
  });
  await once(logs.listen(0, '127.0.0.1'), 'listening');
  const node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: NODE },
    status: {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: (logs.address() as AddressInfo).port } },
    },
  };
  await admin.create(node);

  async function start(seen: SeenPod): Promise<void> {
    const { pod } = seen;
    const { name, namespace = '', uid } = pod.metadata ?? {};
    const inputs = await readPodInputs(admin, pod);
    const application = pod.spec?.containers[0]?.name ?? '';
    const container = pod.spec?.initContainers?.find(({ restartPolicy }) => restartPolicy === 'Always');
    seen.env = inputs.env[application];
    let status: V1PodStatus = {};

    if (container && kubelet.runsSidecarsIn.has(namespace)) {
      if (!seen.sidecar) {
        const binding = { metadata: { name, uid }, target: { name: NODE } };
        await admin.request('POST', `/api/v1/namespaces/${namespace}/pods/${name}/binding`, binding);
        seen.sidecar = await startSidecar(container, inputs);
      }
      const { address, stop } = seen.sidecar;
      if (seen.isGone) return stop();
      seen.env = JSON.parse(inPodNetwork(JSON.stringify(seen.env), address));
      status = { podIP: address, initContainerStatuses: [containerStatus(container.name, { running: {} })] };
    }
    const isUp = await kubelet.comesUp(seen);
    const state = isUp ? { running: {} } : { waiting: { reason: 'CrashLoopBackOff' } };
    const conditions = [{ type: 'Ready', status: isUp ? 'True' : 'False' }];
    const containerStatuses = [containerStatus(application, state)];
    const patch = {
      metadata: { uid },
      status: { ...status, phase: 'Running', conditions, containerStatuses },
    };
    await admin.patch(pod, patch, '/status');
  }

  async function keepTrying(step: () => Promise<void>, until: () => boolean | undefined): Promise<void> {
    while (!isStopped && !until()) {
      try {
        return await step();
      } catch (error) {
        kubelet.lastError = String(error);
        await sleep(RETRY_MS);
      }
    }
  }

  async function take(type: string, pod: V1Pod): Promise<void> {
    const { uid, deletionTimestamp } = pod.metadata ?? {};
    const known = byUid.get(uid);
    if (!known) {
      const seen: SeenPod = { pod };
      byUid.set(uid, seen);
      kubelet.seen.push(seen);
      await keepTrying(
        () => start(seen),
        () => seen.isGone,
      );
    } else if (type === 'DELETED' || deletionTimestamp) {
      if (known.isGone) return;
      known.isGone = true;
      await known.sidecar?.stop();
      // A pod that is bound to a node stays until its kubelet lets it go.
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      const path = `/api/v1/namespaces/${pod.metadata?.namespace}/pods/${pod.metadata?.name}`;
      if (pod.spec?.nodeName) await admin.request('DELETE', path, options).catch(() => {});
    }
  }

  async function watch(): Promise<void> {
    const input = await admin.open('GET', '/api/v1/pods?watch=true');
    createInterface({ input })
      .on('error', () => {})
      .on('line', (line) => {
        const { type, object } = JSON.parse(line);
        if (type !== 'ERROR' && !isStopped) void take(type, object);
      });
    await once(input, 'close');
    throw new Error('The watch has ended.');
  }

  const kubelet: Kubelet = {
    seen: [],
    comesUp: () => true,
    runsSidecarsIn: new Set(),
    async stop() {
      isStopped = true;
      logs.close().closeAllConnections();
      await Promise.all(kubelet.seen.map(({ sidecar }) => sidecar?.stop()));
    },
  };
  void keepTrying(watch, () => false);
  return kubelet;
}

function containerStatus(name: string, state: object): NonNullable<V1PodStatus['containerStatuses']>[number] {
  return { name, state, image: '', imageID: '', ready: 'running' in state, restartCount: 0 };
}
