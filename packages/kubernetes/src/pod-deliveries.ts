import { isIPv6 } from 'node:net';
import type { V1Pod } from '@kubernetes/client-node';
import { STANDARD_PORTS, type WorkloadRef } from '@outfall/domain';
import { DeliveryTally, type PodDeliveries } from '@outfall/runtime';
import pLimit from 'p-limit';
import type { Cluster } from './api/cluster.ts';
import { ifNamespaceExists } from './api/namespaces.ts';
import { markedFor, SIDECAR } from './names.ts';
import { listPods, podViewOf } from './pods.ts';

const PODS_AT_ONCE = 8;
const METRICS_TIMEOUT_MS = 3000;
const MAX_BYTES = 2 * 1024 * 1024;
const LOG_LINES = 1000;

const NOT_RUNNING = 'The collector is not running. `outfall db status` tells why.';
const UNREACHABLE = `The collector did not answer on port ${STANDARD_PORTS.metrics}. A network policy may keep Outfall's API from it.`;

export async function readPodDeliveries(cluster: Cluster, workload: WorkloadRef): Promise<PodDeliveries[]> {
  const pods = await ifNamespaceExists(cluster, workload.namespace, () =>
    listPods(cluster, markedFor(workload)),
  );
  return pLimit(PODS_AT_ONCE).map(pods ?? [], (pod) => readPod(cluster, workload.namespace, pod));
}

async function readPod({ core, call }: Cluster, namespace: string, pod: V1Pod): Promise<PodDeliveries> {
  const { name, revision } = podViewOf(pod);
  const unknown = (reason: string): PodDeliveries => ({ pod: name, revision, known: false, reason });
  const { podIP, initContainerStatuses = [] } = pod.status ?? {};
  const isRunning = initContainerStatuses.some((status) => status.name === SIDECAR && status.state?.running);
  if (!podIP || !isRunning) return unknown(NOT_RUNNING);

  const metrics = await readMetrics(podIP).catch(() => undefined);
  if (metrics === undefined) return unknown(UNREACHABLE);
  const request = { namespace, name, container: SIDECAR, tailLines: LOG_LINES, limitBytes: MAX_BYTES };
  const log = await call("read the collector's log", (options) =>
    core.readNamespacedPodLog(request, options),
  ).catch((error: Error) => error);
  if (log instanceof Error) return unknown(log.message);

  const tally = new DeliveryTally();
  for (const line of log.split('\n')) tally.note(line);
  const readAt = new Date().toISOString();
  return { pod: name, revision, known: true, readAt, deliveries: tally.deliveries(metrics) };
}

/** Straight from the pod: the API server's proxy would need a permission that opens every port of every pod. */
async function readMetrics(address: string): Promise<string | undefined> {
  const url = `http://${isIPv6(address) ? `[${address}]` : address}:${STANDARD_PORTS.metrics}/metrics`;
  const response = await fetch(url, { signal: AbortSignal.timeout(METRICS_TIMEOUT_MS), redirect: 'error' });
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) return undefined;
    chunks.push(chunk);
  }
  return response.ok ? Buffer.concat(chunks).toString() : undefined;
}
