import { hash } from 'node:crypto';
import type { Draft, Event } from '@outfall/domain';
import { stringify } from 'safe-stable-stringify';

/** The hash that a stream's first event follows. */
export const NO_HASH = '';

/** SHA-256 of the content as JSON with sorted keys, which no store or transport can reorder or respace. */
export function contentDigest({ actor, data, stream, subject, type }: Draft): string {
  return hash('sha256', stringify({ actor, data, stream, subject, type }) ?? '');
}

/** What `event.hash` must be. The function `append_events` forms the same link once it has numbered the event. */
export function chainHash(previous: string, event: Event): string {
  return hash(
    'sha256',
    `${previous} ${contentDigest(event)} ${event.position} ${event.streamversion} ${event.epoch} ${event.time}`,
  );
}

/** Taken from the hash, so that an event which reuses a position after a restore has another id. */
export function eventId(hash: string): string {
  return hash.slice(0, 32);
}

/** Whether `events` are unaltered, and follow the event with the hash `previous` without a gap. */
export function isChained(previous: string, events: readonly Event[]): boolean {
  return events.every((event, index) => event.hash === chainHash(events[index - 1]?.hash ?? previous, event));
}
