import { Aggregates } from '@outfall/event-store';
import { type Host, type Service, together } from '@outfall/service-host';
import { startWork, subscribe } from '@outfall/subscription';
import { handleChanges } from './handle-changes.ts';
import { resolveDue } from './resolve-due.ts';

/** Works out which workloads each command reaches and, once a burst has gone quiet, what their backends are. */
export function startProjector(host: Host, debounceMs: number): Service {
  const aggregates = new Aggregates(host.service);
  const work = startWork(host, (tasks) => resolveDue(host, tasks));
  const subscription = subscribe(host, { topic: 'changes' }, async (trx, runs) => {
    const dueInMs = await handleChanges(trx, { worker: host.service, aggregates, debounceMs }, runs);
    return () => work.wake(dueInMs);
  });
  return together(subscription, work);
}
