import { STANDARD_PORTS, Turns, type WorkloadRef } from '@outfall/domain';
import type { DeliveryReader } from './deliveries/deliveries.ts';
import { dropCurrent, isSameLaunch, readCurrent, switchCurrent } from './local/current-link.ts';
import { closeGatesBefore, whileNewest } from './local/fence.ts';
import { localPod, missingRevision, unknownDeliveries } from './local/local-pod.ts';
import { pruneFolder } from './local/prune-folder.ts';
import { readIntent, storeIntent } from './local/stored-intent.ts';
import { deleteRevisions, hasRevision, storeRevision } from './local/stored-revisions.ts';
import {
  deleteFolder,
  isSuperseded,
  SUPERSEDED,
  type WorkloadFolder,
  workloadFolder,
} from './local/workload-folder.ts';
import type { Observation, Runtime } from './runtime.ts';

const NOT_SUPERVISED = 'Another supervisor runs this collector, so Outfall cannot see what it has sent.';

/** Writes each workload's files for another supervisor to run. An intent is done once `current` follows it. */
export function filesRuntime({ dataDir }: { dataDir: string }): Runtime & DeliveryReader {
  const turns = new Turns();

  function inTurn<T>(workload: WorkloadRef, job: (folder: WorkloadFolder) => Promise<T>): Promise<T> {
    const folder = workloadFolder(dataDir, workload);
    return turns.take(folder.home, () => job(folder));
  }

  return {
    ports: async () => STANDARD_PORTS,
    publish: async (workload, revision) => storeRevision(workloadFolder(dataDir, workload), revision),
    has: async (workload, revision) => hasRevision(workloadFolder(dataDir, workload), revision),
    apply: (workload, intent) =>
      inTurn(workload, async (folder) => {
        await storeIntent(folder, intent);
        await followIntent(folder);
      }),
    // Observing finishes a switch that a crash cut short, so a start has nothing to scan.
    observe: (workload) => inTurn(workload, followIntent),
    prune: (workload, keep) =>
      inTurn(workload, async (folder) => {
        const intent = readIntent(folder);
        if (intent) await whileNewest(folder, intent, (gate) => pruneFolder(folder, keep, gate));
        else await pruneFolder(folder, keep);
      }),
    remove: (workload) =>
      inTurn(workload, async (folder) => {
        // First, or another worker that looks meanwhile would follow the intent, and put the link back.
        await deleteRevisions(folder);
        await closeGatesBefore(folder, Infinity);
        await dropCurrent(folder);
        await deleteFolder(folder);
      }),
    deliveries: async (workload) => {
      const current = readCurrent(workloadFolder(dataDir, workload));
      return current ? [unknownDeliveries(current.revision, NOT_SUPERVISED)] : [];
    },
    notice: () => undefined,
    // Nothing changes here but what `apply` has done by the time it returns.
    start: async () => {},
    stop: async () => {},
  };
}

async function followIntent(folder: WorkloadFolder): Promise<Observation> {
  const intent = readIntent(folder);
  if (intent) await closeGatesBefore(folder, intent.attempt);
  const current = readCurrent(folder);
  const pods = current ? [localPod(current.revision, true)] : [];
  if (intent?.state !== 'stopped' && isSuperseded(folder)) return { intent, ...SUPERSEDED, pods };
  if (intent === undefined) return { phase: 'done', pods };
  if (intent.state === 'running') {
    if (isSameLaunch(current, intent)) return { intent, phase: 'done', pods };
    if (!hasRevision(folder, intent.revision)) {
      return { intent, phase: 'failed', detail: missingRevision(intent.revision), pods };
    }
  }
  const stands = await whileNewest(folder, intent, (gate) =>
    intent.state === 'running' ? switchCurrent(folder, intent, gate) : dropCurrent(folder, gate),
  );
  if (!stands) return followIntent(folder);
  return { intent, phase: 'done', pods: intent.state === 'running' ? [localPod(intent.revision, true)] : [] };
}
