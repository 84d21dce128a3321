import { hash } from 'node:crypto';

/** A sequence that depends on its seed alone. Whatever runs concurrently gets a fork, so timing moves no draw. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  fork(): Random {
    return new Random(`${this.#seed}/${this.#draws++}`);
  }

  /** A whole number, with both ends included. */
  between(least: number, most: number): number {
    const drawn = hash('sha256', `${this.#seed} ${this.#draws++}`, 'buffer').readUInt32BE();
    return least + (drawn % (most - least + 1));
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
