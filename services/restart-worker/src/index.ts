import { type Host, type Service, together } from '@outfall/service-host';
import { followEffects, startNotices, startWork } from '@outfall/subscription';
import { createReconciler, type Restarting } from './reconcile.ts';
import { startResync } from './resync.ts';

/** Compares what should run with what does, on an event and periodically, and closes the gap. */
export async function startRestartWorker(host: Host, restarting: Restarting): Promise<Service> {
  const { runtime } = restarting;
  const changed = new Set<string>();
  let wake = (): void => {};
  await runtime.start((workloadId) => {
    changed.add(workloadId);
    wake();
  });

  const work = startWork(host, createReconciler(host, restarting));
  const resync = startResync(host, runtime, changed, work);
  wake = resync.wake;
  const loops = together(
    followEffects(host, ['outfall.config.published.v1', 'outfall.workload.withdrawn.v1'], work),
    startNotices(host, () => runtime.notice()),
    resync,
    work,
  );
  return { stop: () => loops.stop().then(() => runtime.stop()) };
}
