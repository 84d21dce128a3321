import type { Bus } from '@outfall/bus';
import { type Event, topicOf } from '@outfall/domain';
import { chainHash } from '@outfall/event-store';
import type { TcpProxy } from '@outfall/testkit/tcp-proxy';
import { AMBUSH_MS, type Fault } from './fault.ts';

const PER_STORM = 20;
const RECENT_EVENTS = 50;
/** Every event is longer than this, so a byte this near its start is one of its own. */
const EVENT_BYTES = 400;

/** Recent events again, out of order and under another key, so perhaps to the other replica. */
export function duplicate(bus: Bus, seen: readonly Event[]): Fault {
  return {
    name: 'messages duplicated',
    perStorm: PER_STORM,
    strike: (random) =>
      publish(bus, random.shuffle(seen.slice(-RECENT_EVENTS)).slice(0, random.between(1, 10))),
  };
}

/** A well-formed and rightly chained event that the log never held, as after a restore. */
export function invent(bus: Bus, seen: readonly Event[]): Fault {
  return {
    name: 'message that the log lacks',
    perStorm: PER_STORM,
    strike(random) {
      const model = random.pick(seen.slice(-RECENT_EVENTS));
      const last = seen.findLast(({ stream }) => stream === model.stream) as Event;
      const next = { ...model, streamversion: last.streamversion + 1, position: last.position + 1 };
      return publish(bus, [{ ...next, hash: chainHash(last.hash, next) }]);
    },
  };
}

/** Flips a bit of an event on its way to a consumer. kafkajs checks no checksum, so it gets through. */
export function corrupt(toKafka: TcpProxy): Fault {
  return {
    name: 'message corrupted',
    perStorm: PER_STORM,
    strike(random) {
      const [offset, bit] = [random.between(0, EVENT_BYTES - 1), random.between(0, 7)];
      return toKafka.tamperOnce((bytes) => {
        const start = bytes.indexOf('{"specversion"');
        if (start === -1 || start + offset >= bytes.length) return undefined;
        bytes.writeUInt8(bytes.readUInt8(start + offset) ^ (1 << bit), start + offset);
        return bytes;
      }, AbortSignal.timeout(AMBUSH_MS));
    },
  };
}

function publish(bus: Bus, events: readonly Event[]): Promise<boolean> {
  const messages = events.map((event) => ({
    topic: topicOf(event.stream),
    key: event.subject,
    // The space keeps the checker from taking this copy for one that the relay published.
    value: `${JSON.stringify(event)} `,
  }));
  return bus.publish(messages).then(
    () => true,
    () => false,
  );
}
