import { type Event, FLEET_URI, type Topic, topicOf } from '@outfall/domain';

/** Under Kafka's default limit of 1 MiB, with room for the batch around it. */
const MAX_MESSAGE_BYTES = 900_000;

/** The key is `ORG` for a change and `ORG:DB` for an effect, so that each stream keeps to one partition. */
export function messageFor(event: Event): { topic: Topic; key: string; value: string } {
  const topic = topicOf(event.stream);
  const [key = ''] = event.subject.slice(FLEET_URI.length).split(topic === 'changes' ? ':' : '/');
  const whole = JSON.stringify(event);
  if (Buffer.byteLength(whole) <= MAX_MESSAGE_BYTES) return { topic, key, value: whole };
  // An event that Kafka refused would hold up every later one. CloudEvents' `dataref` says where its data is.
  return {
    topic,
    key,
    value: JSON.stringify({ ...event, data: undefined, dataref: `/v1/events/${event.position}` }),
  };
}
