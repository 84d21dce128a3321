import type { Event } from '@outfall/domain';
import { type Host, type Service, together } from '@outfall/service-host';
import { markForEffects, startNotices, startWork, subscribe } from '@outfall/subscription';
import { startAdmission } from './admission.ts';
import { createRestartMetrics } from './metrics.ts';
import { createReconciler, type Restarting } from './reconcile.ts';
import { startResync } from './resync.ts';
import { scheduleSecondCleanUps, startSecondCleanUps } from './second-clean-up.ts';

/** Compares what should run with what does, on an event and periodically, and closes the gap. */
export async function startRestartWorker(host: Host, restarting: Restarting): Promise<Service> {
  const { runtime, caps } = restarting;
  const changed = new Set<string>();
  let reported = (): void => {};
  await runtime.start((workloadId) => {
    changed.add(workloadId);
    reported();
  });

  const metrics = createRestartMetrics(host);
  const admission = startAdmission(host, caps, metrics, () => work.wake());
  const work = startWork(host, createReconciler(host, restarting, metrics, admission.wake));
  const resync = startResync(host, runtime, changed, work);
  reported = resync.wake;

  const matters = (event: Event): boolean => isRetreat(event) || isPublication(event);
  const subscription = subscribe(host, { topic: 'effects', matters }, async (trx, runs) => {
    const marked = await markForEffects(trx, host.service, runs, isRetreat);
    await scheduleSecondCleanUps(trx, runs);
    const queued = runs.some(({ events }) => events.some(isPublication));
    return () => {
      if (marked) work.wake();
      if (queued) admission.wake();
    };
  });
  const loops = together(
    subscription,
    startNotices(host, () => runtime.notice()),
    admission,
    resync,
    startSecondCleanUps(host, work),
    work,
  );
  return { stop: () => loops.stop().then(() => runtime.stop()) };
}

/** It takes something away, which waits for no admission. A message may be garbled, so its data may be anything. */
function isRetreat({ type, data }: Event): boolean {
  return type === 'outfall.workload.withdrawn.v1' || 'scrub' in Object(data);
}

function isPublication({ type }: Event): boolean {
  return type === 'outfall.config.published.v1';
}
