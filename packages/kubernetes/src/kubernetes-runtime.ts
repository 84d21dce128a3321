import { STANDARD_PORTS } from '@outfall/domain';
import type { DeliveryReader, Runtime } from '@outfall/runtime';
import type { Cluster } from './api/cluster.ts';
import { applyIntent } from './apply-intent.ts';
import type { Context } from './context.ts';
import { choose } from './controller-view.ts';
import { DriftLedger } from './drift.ts';
import { Fleet } from './fleet.ts';
import { observeWorkload } from './observe-workload.ts';
import { readPodDeliveries } from './pod-deliveries.ts';
import { pruneRevisions } from './prune-revisions.ts';
import { removeWorkload } from './remove-workload.ts';
import { publishRevision, readAdditions } from './revision-secrets.ts';

/** Adds a collector and its revision to the platform's Deployments and StatefulSets. Only `observe` needs `start`. */
export function kubernetesRuntime(cluster: Cluster): Runtime & DeliveryReader {
  const context: Context = {
    cluster,
    fleet: new Fleet(cluster),
    ledger: new DriftLedger(),
    setbacks: new Map(),
  };
  const { fleet, ledger, setbacks } = context;
  const stopping = new AbortController();

  return {
    ports: async () => STANDARD_PORTS,
    publish: (workload, revision) => publishRevision(cluster, workload, revision),
    has: async (workload, revision) => (await readAdditions(cluster, workload, revision)) !== undefined,
    apply: (workload, intent) => applyIntent(context, workload, intent),
    canDetach: (workload) => choose(workload, fleet.viewsOf(workload)).receipt?.servedAlone === true,
    detach: (workload, detachment) => applyIntent(context, workload, detachment),
    observe: (workload) => observeWorkload(context, workload),
    async prune(workload, keep) {
      await pruneRevisions(context, workload, keep);
    },
    async remove(workload) {
      const unfinished = await removeWorkload(context, workload);
      if (unfinished) return unfinished;
      fleet.forget(workload);
      ledger.forget(workload.id);
      setbacks.delete(workload.id);
      return undefined;
    },
    deliveries: (workload) => readPodDeliveries(cluster, workload),
    notice: () => fleet.trouble(),
    start: async (changed) => fleet.watch(changed, stopping.signal),
    stop: async () => stopping.abort(),
  };
}
