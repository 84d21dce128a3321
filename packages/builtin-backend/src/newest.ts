/** Keeps the newest `count` of the records offered, in memory proportional to `count`. */
export class Newest<T> {
  readonly #count: number;
  #kept: { time: bigint; record: T }[] = [];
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
    this.#kept.push({ time, record });
    if (this.#kept.length >= (this.#floor === undefined ? 1 : 2) * this.#count) this.#trim();
    return true;
  }

  oldestFirst(): T[] {
    this.#trim();
    return this.#kept.map(({ record }) => record).reverse();
  }

  #trim(): void {
    this.#kept = this.#kept.sort((a, b) => Number(b.time - a.time)).slice(0, this.#count);
    this.#floor = this.#kept[this.#count - 1]?.time;
  }
}
