import { LOG_CHANNEL } from '@outfall/event-store';
import { type Host, type Service, startLoop, together } from '@outfall/service-host';
import { createDelivery, type Handler } from './deliver.ts';
import { followKafka, type Interest } from './follow-kafka.ts';
import { followLog } from './follow-log.ts';

const POLL_MS = 1000;
const SWEEP_MS = 2000;

/** Hands the topic's events to `handler`, from Kafka if the host has it and else from the log. It cannot tell which. */
export function subscribe(host: Host, interest: Interest, handler: Handler): Service {
  const { db, bus, service, logger, postgres } = host;
  const deliver = createDelivery(host, handler);

  if (!bus) {
    const loop = startLoop('follow', logger, async () =>
      (await followLog(db, service, deliver)).more ? 0 : POLL_MS,
    );
    const unlisten = postgres.listen(LOG_CHANNEL, loop.wake);
    return together({ stop: async () => unlisten() }, loop);
  }

  const consumer = followKafka(host, bus, interest, deliver);

  // Whatever Kafka has not brought one interval after it was logged is read from the log. So a lost message,
  // a lost topic or a dead broker costs seconds, and never an event.
  let overdue = 0;
  const sweep = startLoop('sweep', logger, async () => {
    const { head, more } = await followLog(db, service, deliver, overdue);
    if (more) return 0;
    overdue = head;
    return SWEEP_MS;
  });
  return together(consumer, sweep);
}
