interface Holder {
  wake(): void;
}

/** Caps how many collectors run. Those turned away get a slot in the order they asked. */
export class Slots {
  readonly size: number;
  readonly #holders = new Set<Holder>();
  readonly #waiting = new Set<Holder>();

  constructor(size: number) {
    this.size = size;
  }

  take(holder: Holder): boolean {
    if (this.#holders.has(holder)) return true;
    const hasRoom = this.#holders.size < this.size;
    (hasRoom ? this.#holders : this.#waiting).add(holder);
    return hasRoom;
  }

  /** Gives up a slot, or a place in the line. */
  release(holder: Holder): void {
    this.#waiting.delete(holder);
    const [next] = this.#waiting;
    if (!this.#holders.delete(holder) || !next) return;
    this.#waiting.delete(next);
    this.#holders.add(next);
    next.wake();
  }
}
