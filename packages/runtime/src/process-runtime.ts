import { Turns, type WorkloadRef } from '@outfall/domain';
import type { DeliveryReader } from './deliveries/deliveries.ts';
import { dropCurrent } from './local/current-link.ts';
import { pruneFolder } from './local/prune-folder.ts';
import { readIntent, storeIntent } from './local/stored-intent.ts';
import { hasRevision, storeRevision } from './local/stored-revisions.ts';
import { deleteFolder, type WorkloadFolder, workloadFolder } from './local/workload-folder.ts';
import { readDeliveries } from './process/stored-deliveries.ts';
import { portsOf, releasePorts } from './process/stored-ports.ts';
import { type ProcessSettings, Supervisor } from './process/supervisor.ts';
import type { Runtime } from './runtime.ts';

/** Runs a collector for each workload on this machine. Until `start`, it only reads and writes the data folder. */
export function processRuntime(settings: ProcessSettings): Runtime & DeliveryReader {
  // By workload id for the calls below, and by home for whatever touches `current`, which namesakes share.
  const turns = new Turns();
  const folderOf = (workload: WorkloadRef): WorkloadFolder => workloadFolder(settings.dataDir, workload);
  let supervisor: Supervisor | undefined;

  async function stop(): Promise<void> {
    const stopping = supervisor;
    supervisor = undefined;
    await stopping?.stop();
  }

  return {
    ports: (workload) => portsOf(folderOf(workload)),
    publish: async (workload, revision) => storeRevision(folderOf(workload), revision),
    has: async (workload, revision) => hasRevision(folderOf(workload), revision),
    deliveries: (workload) => readDeliveries(folderOf(workload)),

    apply: (workload, intent) =>
      turns.take(workload.id, async () => {
        await storeIntent(folderOf(workload), intent);
        supervisor?.wake(folderOf(workload));
      }),

    async observe(workload) {
      const intent = readIntent(folderOf(workload));
      if (!intent) return { phase: 'done', pods: [] };
      if (!supervisor)
        return { intent, phase: 'waiting', detail: 'The restart worker is not running.', pods: [] };
      return supervisor.podOf(folderOf(workload)).observe(intent);
    },

    prune(workload, keep) {
      const folder = folderOf(workload);
      return turns.take(folder.home, () => pruneFolder(folder, keep));
    },

    remove: (workload) =>
      turns.take(workload.id, async () => {
        const folder = folderOf(workload);
        await supervisor?.kill(folder);
        await turns.take(folder.home, async () => {
          await dropCurrent(folder);
          await releasePorts(folder);
          await deleteFolder(folder);
        });
      }),

    notice: () => supervisor?.notice,

    async start(changed) {
      if (supervisor) return;
      supervisor = new Supervisor(settings, turns, changed);
      try {
        await supervisor.start();
      } catch (error) {
        await stop();
        throw error;
      }
    },

    stop,
  };
}
