import { type Event, type Topic, topicOf } from '@outfall/domain';
import { LOG_CHANNEL } from '@outfall/event-store';
import { type Host, type Service, serviceCounter, startLoop, together } from '@outfall/service-host';
import { createDelivery, type Handler, offersOf } from './deliver.ts';
import { followLog } from './follow-log.ts';

const POLL_MS = 1000;
const SWEEP_MS = 2000;

/** Hands the topic's events to `handler`, from Kafka if the host has it and else from the log. It cannot tell which. */
export function subscribe(host: Host, topic: Topic, handler: Handler): Service {
  const { db, bus, service, logger, postgres } = host;
  const deliver = createDelivery(host, handler);

  if (!bus) {
    const loop = startLoop('follow', logger, async () =>
      (await followLog(db, service, deliver)).more ? 0 : POLL_MS,
    );
    const unlisten = postgres.listen(LOG_CHANNEL, loop.wake);
    return together({ stop: async () => unlisten() }, loop);
  }

  const unreadable = serviceCounter(
    host,
    'outfall_messages_unreadable_total',
    'Kafka messages that held no event.',
  );
  const consumer = bus.consume({
    group: service,
    topic,
    async handle(values) {
      const events = values.flatMap((value) => parseEvent(value, topic) ?? []);
      unreadable.inc(values.length - events.length);
      await deliver(offersOf(events, false));
    },
  });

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

/** The hash chain vouches for everything but the numbers' type: it cannot tell 7 from "7". */
function parseEvent(value: Buffer | null, topic: Topic): Event | undefined {
  try {
    const event = JSON.parse(String(value)) as Event;
    const { stream, streamversion, position, epoch } = event;
    const sound =
      /^[a-z0-9-]{1,64}$/.test(stream) && [streamversion, position, epoch].every(Number.isSafeInteger);
    return sound && topicOf(stream) === topic ? event : undefined;
  } catch {
    return undefined;
  }
}
