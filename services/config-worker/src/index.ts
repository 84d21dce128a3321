import type { Event } from '@outfall/domain';
import { type Host, type Service, startLoop, together } from '@outfall/service-host';
import { markForEffects, startWork, subscribe } from '@outfall/subscription';
import { type Publishing, publishReleases } from './publish-releases.ts';

const EXPIRY_INTERVAL_MS = 5 * 60_000;

/** Renders each release into a revision and publishes it. It also keeps the built-in backend in step. */
export function startConfigWorker(host: Host, publishing: Publishing): Service {
  const work = startWork(host, (tasks) => publishReleases(host, publishing, tasks));
  const expiry = startLoop('expire', host.logger, async () => {
    await publishing.builtin.expire(new Date());
    return EXPIRY_INTERVAL_MS;
  });
  const subscription = subscribe(host, { topic: 'effects', matters }, async (trx, runs) =>
    (await markForEffects(trx, host.service, runs, matters)) ? work.wake : undefined,
  );
  return together(subscription, work, expiry);
}

function matters({ type }: Event): boolean {
  return type === 'outfall.backends.resolved.v1' || type === 'outfall.workload.withdrawn.v1';
}
