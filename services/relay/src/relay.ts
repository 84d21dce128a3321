import { setTimeout as sleep } from 'node:timers/promises';
import { LOG_CHANNEL, readRows } from '@outfall/event-store';
import {
  type Host,
  messageOf,
  type Service,
  serviceCounter,
  startLoop,
  together,
} from '@outfall/service-host';
import { startNotices } from '@outfall/subscription';
import { disable, Lease } from './lease.ts';
import { messageFor } from './message.ts';

const POLL_MS = 1000;
const MAX_GATHER_MS = 100;

/** Publishes the log to Kafka, in order and at least once. The log is the outbox. */
export async function startRelay(host: Host): Promise<Service> {
  const { db, bus, postgres, logger } = host;
  if (!bus) {
    await disable(db);
    return together();
  }

  const lease = new Lease(db);
  const published = serviceCounter(host, 'outfall_events_published_total', 'Events published to Kafka.');
  let trouble: string | undefined;
  const msToRest = (): number => Math.min(lease.msUntilRenewal, POLL_MS);

  const loop = startLoop('relay', logger, async () => {
    const position = await lease.position();
    if (position === undefined) return POLL_MS;
    const { events, more } = await readRows(db.selectFrom('events').where('position', '>', position));
    const last = events.at(-1);
    if (!last) return msToRest();

    const messages = events.map(messageFor);
    await bus.publish(messages).catch((error) => {
      trouble = `Kafka takes no events (${messageOf(error)}). They wait in the log, where the workers still find them.`;
      throw error;
    });
    trouble = undefined;
    published.inc(events.length);
    lease.advance(last.position);
    if (more) return 0;
    // Each batch costs its consumers a commit, so a rush of commands gathers: a millisecond for each after the first.
    const commands = messages.filter(({ topic }) => topic === 'changes').length;
    if (commands > 1) await sleep(Math.min(commands - 1, MAX_GATHER_MS));
    return msToRest();
  });
  const unlisten = postgres.listen(LOG_CHANNEL, loop.wake);

  return together(
    startNotices(host, () => trouble),
    {
      async stop(): Promise<void> {
        unlisten();
        await loop.stop();
        await lease.resign().catch((err) => logger.debug({ err }, 'The lease will lapse instead'));
      },
    },
  );
}
