import type { Event } from '@outfall/domain';
import { chainHash, NO_HASH } from '@outfall/event-store';
import type { Evidence } from './evidence.ts';

/** Positions and versions have no gap, and the chain verifies: here, and by Outfall's own audit. */
export function* checkLog({ log, head, verdict }: Evidence): Generator<string> {
  const heads = new Map<string, Event>();
  let last = 0;
  for (const event of log) {
    const { position, stream, streamversion } = event;
    const previous = heads.get(stream) ?? { streamversion: 0, hash: NO_HASH };
    if (position !== last + 1) yield `position ${position} follows ${last}`;
    if (streamversion !== previous.streamversion + 1) {
      yield `version ${streamversion} of ${stream} follows ${previous.streamversion}`;
    }
    if (event.hash !== chainHash(previous.hash, event)) yield `the chain breaks at position ${position}`;
    heads.set(stream, event);
    last = position;
  }
  if (last !== head) yield `the log ends at ${last}, and its head is ${head}`;
  if (!verdict.ok) yield `the audit fails: ${JSON.stringify(verdict.firstBad)}`;
}
