import { type Event, type Topic, topicOf } from '@outfall/domain';
import { PAGE_EVENTS } from '@outfall/event-store';
import { type Host, type Service, serviceCounter, startLoop, together } from '@outfall/service-host';
import pLimit from 'p-limit';
import { type Offer, offersOf } from './deliver.ts';

const LINGER_MS = 50;
const IDLE_MS = 60_000;

export interface Interest {
  readonly topic: Topic;
  /** Other events only move the checkpoints, so they wait a moment, to share a commit. By default all matter. */
  matters?(event: Event): boolean;
}

/** Events that linger here are acknowledged to Kafka already. If this process dies, a sweep finds them in the log. */
export function followKafka(
  host: Host,
  bus: NonNullable<Host['bus']>,
  { topic, matters = () => true }: Interest,
  deliver: (offers: readonly Offer[]) => Promise<void>,
): Service {
  const unreadable = serviceCounter(
    host,
    'outfall_messages_unreadable_total',
    'Kafka messages that held no event.',
  );
  const lingering: Event[] = [];
  const inTurn = pLimit(1);
  const flush = (): Promise<void> => inTurn(() => deliver(offersOf(lingering.splice(0), false)));
  const linger = startLoop('linger', host.logger, () => flush().then(() => IDLE_MS));

  const consumer = bus.consume({
    group: host.service,
    topic,
    async handle(values) {
      const events = values.flatMap((value) => parseEvent(value, topic) ?? []);
      unreadable.inc(values.length - events.length);
      for (const event of events) lingering.push(event);
      if (lingering.length >= PAGE_EVENTS || events.some(matters)) await flush();
      else linger.wake(LINGER_MS);
    },
  });
  return together(consumer, linger);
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
