import { Refusal } from '@outfall/domain';

/** A pod decides how large its records are, and an answer is built in memory. */
const MAX_BYTES = 32 * 2 ** 20;

/** Keeps the newest `count` of the records offered, in memory proportional to `count`. */
export class Newest<T> {
  readonly #count: number;
  #kept: { time: bigint; record: T; bytes: number }[] = [];
  #bytes = 0;
  #floor: bigint | undefined;

  constructor(count: number) {
    this.#count = count;
  }

  get isFull(): boolean {
    return this.#kept.length >= this.#count;
  }

  /** Whether a record of this time is known to be too old. */
  excludes(time: bigint): boolean {
    return this.#floor !== undefined && time <= this.#floor;
  }

  /** False if the record is known to be too old. Of equal times, the one offered first counts as newer. */
  offer(time: bigint, record: T): boolean {
    if (this.excludes(time)) return false;
    const bytes = JSON.stringify(record).length;
    this.#kept.push({ time, record, bytes });
    this.#bytes += bytes;
    const isCrowded = this.#kept.length >= (this.#floor === undefined ? 1 : 2) * this.#count;
    if (isCrowded || this.#bytes > 1.25 * MAX_BYTES) this.#trim();
    return true;
  }

  oldestFirst(): T[] {
    this.#trim();
    return this.#kept.map(({ record }) => record).reverse();
  }

  #trim(): void {
    this.#kept = this.#kept.sort((a, b) => Number(b.time - a.time)).slice(0, this.#count);
    this.#floor = this.#kept[this.#count - 1]?.time;
    this.#bytes = this.#kept.reduce((sum, { bytes }) => sum + bytes, 0);
    if (this.#bytes <= MAX_BYTES) return;
    throw new Refusal(
      'limit_exceeded',
      `These records add up to more than ${MAX_BYTES / 2 ** 20} MiB. Ask for a shorter tail.`,
    );
  }
}
