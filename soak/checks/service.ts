import type { Evidence } from './evidence.ts';

/** Kafka and the webhook got every event, and a fault never turned into a crash or an internal error. */
export function* checkService({ log, messages, received, record, crashed }: Evidence): Generator<string> {
  const published = new Set(messages);
  const unpublished = messages && log.find((event) => !published.has(JSON.stringify(event)));
  if (unpublished) yield `Kafka lacks the event at ${unpublished.position}`;

  // Delivery is at least once, so only an event's first arrival counts.
  const firsts = [...new Set(received)];
  const missed = log.find(({ position }, index) => firsts[index] !== position);
  if (missed) yield `the webhook did not get the event at ${missed.position} in its turn`;

  for (const { write, statuses } of record) if (statuses.includes(500)) yield `${write.id} was answered 500`;
  for (const name of crashed) yield `${name} ended by itself`;
}
