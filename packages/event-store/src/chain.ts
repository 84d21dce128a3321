import { hash } from 'node:crypto';
import type { Draft, Event } from '@outfall/domain';
import { stringify } from 'safe-stable-stringify';

/** The hash that a stream's first event follows. */
export const NO_HASH = '';

/** JSON with sorted keys, which no transport can reorder or respace. The log stores an event's data in this form. */
export function canonicalJson(data: unknown): string {
  return stringify(data) ?? '';
}

/** SHA-256 of the content as canonical JSON. */
export function contentDigest(draft: Draft, data = canonicalJson(draft.data)): string {
  const { actor, stream, subject, type } = draft;
  const rest = JSON.stringify({ stream, subject, type }).slice(1);
  return hash('sha256', `{"actor":${JSON.stringify(actor)},"data":${data},${rest}`);
}

/** What `event.hash` must be. The function `append_events` forms the same link once it has numbered the event. */
export function chainHash(previous: string, event: Event, data?: string): string {
  return hash(
    'sha256',
    `${previous} ${contentDigest(event, data)} ${event.position} ${event.streamversion} ${event.epoch} ${event.time}`,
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
