import { type Host, type Loop, startLoop } from '@outfall/service-host';
import { claim } from './leases.ts';
import { createBacklogSender, type Sending } from './send-backlog.ts';

const POLL_MS = 500;

/** Gives each due webhook a sender of its own, and waits for none of them. */
export function startSenders(host: Host, sending: Sending): Loop {
  const stopping = new AbortController();
  const sendBacklog = createBacklogSender(host, sending, stopping.signal);
  // Failing webhooks have slots of their own, so that however many hang, they take none from the others.
  const pools = [
    { failing: false, slots: 500, running: new Set<Promise<void>>() },
    { failing: true, slots: 100, running: new Set<Promise<void>>() },
  ];

  const loop = startLoop('send', host.logger, async () => {
    for (const { failing, slots, running } of pools) {
      for (const lease of await claim(host.db, failing, slots - running.size)) {
        const sender = sendBacklog(lease).finally(() => {
          running.delete(sender);
          loop.wake();
        });
        running.add(sender);
      }
    }
    return POLL_MS;
  });

  return {
    wake: loop.wake,
    async stop(): Promise<void> {
      stopping.abort();
      await loop.stop();
      await Promise.all(pools.flatMap(({ running }) => [...running]));
    },
  };
}
