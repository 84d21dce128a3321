import { FLEET_URI, type Topic, topicOf } from '@outfall/domain';
import { type EventRow, eventJson, eventOf } from '@outfall/event-store';

/** Under Kafka's default limit of 1 MiB, with room for the batch around it. */
const MAX_MESSAGE_BYTES = 900_000;

/** The key is `ORG` for a change and `ORG:DB` for an effect, so that each stream keeps to one partition. */
export function messageFor(row: EventRow): { topic: Topic; key: string; value: string } {
  const topic = topicOf(row.stream);
  const [key = ''] = row.subject.slice(FLEET_URI.length).split(topic === 'changes' ? ':' : '/');
  const whole = eventJson(row);
  if (Buffer.byteLength(whole) <= MAX_MESSAGE_BYTES) return { topic, key, value: whole };
  // An event that Kafka refused would hold up every later one. CloudEvents' `dataref` says where its data is.
  return {
    topic,
    key,
    value: JSON.stringify({ ...eventOf(row), data: undefined, dataref: `/v1/events/${row.position}` }),
  };
}
