import { LOG_CHANNEL } from '@outfall/event-store';
import { type Host, type Service, startLoop, together } from '@outfall/service-host';
import { Gauge } from 'prom-client';
import { followLog } from './follow-log.ts';
import { countFailing } from './leases.ts';
import type { Sending } from './send-backlog.ts';
import { startSenders } from './senders.ts';

const POLL_MS = 1000;
/** Each pass is a commit, so a busy log is read in batches. */
const GATHER_MS = 50;

/**
 * Posts events to webhooks. A webhook's order spans all streams, which only the log has, so like the relay it
 * reads Postgres on either transport. It is no consumer in the status: nobody's `wait` hangs on a receiver.
 */
export function startNotifier(host: Host, sending: Sending): Service {
  const { db, logger, postgres, metrics } = host;
  const senders = startSenders(host, sending);
  const follower = startLoop('follow', logger, async () => {
    const { marked, more } = await followLog(db);
    if (marked) senders.wake();
    return more ? 0 : POLL_MS;
  });
  const unlisten = postgres.listen(LOG_CHANNEL, () => follower.wake(GATHER_MS));

  new Gauge({
    name: 'outfall_webhooks_failing',
    help: 'Webhooks whose last request failed.',
    registers: [metrics],
    async collect() {
      this.set(await countFailing(db).catch(() => Number.NaN));
    },
  });
  return together({ stop: async () => unlisten() }, follower, senders);
}
