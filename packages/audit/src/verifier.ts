import { createHash } from 'node:crypto';
import { EVENT_SOURCE, type Event, FLEET_URI } from '@outfall/domain';
import { chainHash, eventId, NO_HASH } from '@outfall/event-store/chain';

/** What an export adds to an event, as CloudEvents extensions. */
export interface Extensions {
  /** Says that the export leaves events out, by naming what it holds. */
  readonly partial?: string;
  /** The hash of the event before it in its stream, where the export leaves that one out on purpose. */
  readonly previoushash?: string;
}

export type Exported = Event & Extensions;

/** Small enough to keep somewhere else. It covers every event of its scope up to its position, and their order. */
export interface AuditCheckpoint {
  readonly scope: string;
  readonly position: number;
  readonly digest: string;
}

export interface Verdict {
  readonly ok: boolean;
  /** How many were found sound. */
  readonly events: number;
  /** It covers less than the whole log, so an event that is missing can go unnoticed without a checkpoint. */
  readonly partial: boolean;
  readonly firstBad?: { readonly position: number; readonly problem: string };
  /** Of what was verified; absent unless it is sound. */
  readonly checkpoint?: AuditCheckpoint;
}

const ATTRIBUTES = 14;

/** Checks events in the order of their positions. It keeps one hash per stream, however long the log is. */
export class Verifier {
  readonly #expected: AuditCheckpoint | undefined;
  readonly #heads = new Map<string, Pick<Event, 'streamversion' | 'hash'>>();
  readonly #digest = createHash('sha256');
  #scope = FLEET_URI;
  #position = 0;
  #events = 0;
  #firstBad: Verdict['firstBad'];

  constructor(checkpoint?: AuditCheckpoint) {
    this.#expected = checkpoint;
  }

  /**
   * False once something is wrong, after which there is no use in reading on. `stored` is the text that the event's
   * data was parsed from. Unless a tool has respaced it, that spares encoding the data again.
   */
  add(event: Exported, stored?: string): boolean {
    if (this.#firstBad) return false;
    if (this.#events === 0) this.#scope = event.partial ?? FLEET_URI;
    this.#firstBad = this.#faultIn(event, stored);
    if (this.#firstBad) return false;

    const { stream, streamversion, hash, position } = event;
    this.#heads.set(stream, { streamversion, hash });
    this.#digest.update(`${position} ${hash}\n`);
    this.#position = position;
    this.#events += 1;
    if (position === this.#expected?.position && this.#checkpoint().digest !== this.#expected.digest) {
      this.reject('The events up to here are not those of the checkpoint: the log was rewritten.', position);
    }
    return !this.#firstBad;
  }

  /** For a fault that only the reader can see, such as a line that is no JSON. */
  reject(problem: string, position = this.#position + 1): void {
    this.#firstBad ??= { position, problem };
  }

  /** `head` is where the log is known to end, if that is known. */
  finish(head = 0): Verdict {
    const end = Math.max(head, this.#expected?.position ?? 0);
    if (this.#position < end)
      this.reject(`It ends at position ${this.#position}, and once reached ${end}: it was truncated.`);
    const firstBad = this.#firstBad;
    const summary = { ok: !firstBad, events: this.#events, partial: this.#scope !== FLEET_URI };
    return firstBad ? { ...summary, firstBad } : { ...summary, checkpoint: this.#checkpoint() };
  }

  #checkpoint(): AuditCheckpoint {
    return { scope: this.#scope, position: this.#position, digest: this.#digest.copy().digest('hex') };
  }

  #faultIn(event: Exported, stored?: string): Verdict['firstBad'] {
    const { position, streamversion, partial = FLEET_URI, previoushash } = event;
    const bad = (problem: string, at = position): Verdict['firstBad'] => ({ position: at, problem });
    const next = this.#position + 1;
    const expected = this.#expected;
    if (!Number.isSafeInteger(position) || !Number.isSafeInteger(streamversion))
      return bad('It is no event.', next);
    if (partial !== this.#scope) return bad('It belongs to another export.');
    if (expected && expected.scope !== partial)
      return bad(`It is of ${partial}, and the checkpoint of ${expected.scope}.`);
    if (position < next) return bad('It is out of order.');
    if (position > next && partial === FLEET_URI) return bad('It is missing, or out of order.', next);
    if (expected && next <= expected.position && expected.position < position)
      return bad('It is missing.', expected.position);

    const head = this.#heads.get(event.stream) ?? { streamversion: 0, hash: NO_HASH };
    const previous = streamversion === head.streamversion + 1 ? head.hash : previoushash;
    if (previous === undefined) return bad('The event before it in its stream is missing, or out of order.');
    const intact =
      (event.hash === chainHash(previous, event, stored) || event.hash === chainHash(previous, event)) &&
      event.id === eventId(event.hash) &&
      event.specversion === '1.0' &&
      event.source === EVENT_SOURCE &&
      event.datacontenttype === 'application/json' &&
      Object.keys(event).length === ATTRIBUTES + Number('partial' in event) + Number('previoushash' in event);
    return intact ? undefined : bad('It does not match its hash: it was edited.');
  }
}
