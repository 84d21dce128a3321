import type { ConsumerCheckpoint, Event } from '@outfall/domain';

const MAX_HELD_BYTES = 32 * 2 ** 20;

/**
 * Puts Kafka's partitions back into the log's order, which positions without gaps make possible. Whatever it drops
 * shows as a gap or a silence, and is then fetched over HTTP.
 */
export class Sequencer {
  /** The last event given out. Absent until the server has named the epoch. */
  checkpoint: ConsumerCheckpoint | undefined;
  /** Counts the events beyond the checkpoint that Kafka has shown, and that are not held. */
  #skipped = 0;
  readonly #held = new Map<number, { event: Event; bytes: number }>();
  #heldBytes = 0;

  constructor(checkpoint: ConsumerCheckpoint | undefined) {
    this.checkpoint = checkpoint;
  }

  get hasGap(): boolean {
    return this.#skipped > 0 || this.#held.size > 0;
  }

  offer(value: Buffer | null): void {
    const event = parseEvent(value);
    if (!event || !value || !this.checkpoint) return;
    const { position, epoch } = this.checkpoint;
    // After a restore, the topics still hold the lost events of the epoch before, at positions that are used again.
    if (
      event.epoch < epoch ||
      (event.epoch === epoch && (event.position <= position || this.#held.has(event.position)))
    )
      return;

    if (event.epoch > epoch || event.data === undefined || this.#heldBytes + value.length > MAX_HELD_BYTES) {
      this.#skipped += 1;
      return;
    }
    this.#held.set(event.position, { event, bytes: value.length });
    this.#heldBytes += value.length;
  }

  /** The next event of the log, if it has come. */
  take(): { event: Event; checkpoint: ConsumerCheckpoint } | undefined {
    const event = this.checkpoint && this.#held.get(this.checkpoint.position + 1)?.event;
    if (!event) return undefined;
    this.#drop(event.position);
    this.checkpoint = { position: event.position, epoch: event.epoch };
    return { event, checkpoint: this.checkpoint };
  }

  /** For what came over HTTP. */
  moveTo(checkpoint: ConsumerCheckpoint): void {
    const stale = checkpoint.epoch === this.checkpoint?.epoch ? [checkpoint.position] : this.#held.keys();
    for (const position of stale) this.#drop(position);
    this.checkpoint = checkpoint;
  }

  /**
   * Call it before reading to the log's end, and the function it answers with once that has succeeded.
   * Whatever was held before and has not been read is not in the log.
   */
  beginCatchUp(): () => void {
    const [positions, skipped] = [[...this.#held.keys()], this.#skipped];
    return () => {
      for (const position of positions) this.#drop(position);
      this.#skipped -= skipped;
    };
  }

  #drop(position: number): void {
    this.#heldBytes -= this.#held.get(position)?.bytes ?? 0;
    this.#held.delete(position);
  }
}

function parseEvent(value: Buffer | null): Event | undefined {
  try {
    const event = JSON.parse(String(value)) as Event;
    return Number.isSafeInteger(event.position) && Number.isSafeInteger(event.epoch) ? event : undefined;
  } catch {
    return undefined;
  }
}
