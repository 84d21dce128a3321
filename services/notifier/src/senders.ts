import { type Host, type Loop, startLoop } from '@outfall/service-host';
import { claim, hasBacklog, type Lease, RENEW_MS, renew } from './leases.ts';
import { createBacklogSender, type Sending } from './send-backlog.ts';

const POLL_MS = 500;
/** Only for a backlog that another replica noted, and did not live to send. */
const IDLE_POLL_MS = 2000;

/** Gives each due webhook a sender of its own, and waits for none of them. */
export function startSenders(host: Host, sending: Sending): Loop {
  const stopping = new AbortController();
  const sendBacklog = createBacklogSender(host, sending, stopping.signal);
  // Failing webhooks have slots of their own, so that however many hang, they take none from the others.
  const pools = [
    { failing: false, slots: 500, running: new Map<Lease, Promise<void>>() },
    { failing: true, slots: 100, running: new Map<Lease, Promise<void>>() },
  ];

  const loop = startLoop('send', host.logger, async () => {
    if (!(await hasBacklog(host.db))) return IDLE_POLL_MS;
    for (const { failing, slots, running } of pools) {
      for (const lease of await claim(host.db, failing, slots - running.size)) {
        const sender = sendBacklog(lease).finally(() => {
          running.delete(lease);
          loop.wake();
        });
        running.set(lease, sender);
      }
    }
    return POLL_MS;
  });
  const renewal = startLoop('renew', host.logger, async () => {
    await renew(
      host.db,
      pools.flatMap(({ running }) => [...running.keys()]),
    );
    return RENEW_MS;
  });

  return {
    wake: loop.wake,
    async stop(): Promise<void> {
      stopping.abort();
      await loop.stop();
      await Promise.all(pools.flatMap(({ running }) => [...running.values()]));
      await renewal.stop();
    },
  };
}
