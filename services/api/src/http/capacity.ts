import { type Caller, Refusal } from '@outfall/domain';

/** It may be called any number of times. */
export type GiveBack = () => void;

/** Something that a replica has only so much of. Nobody waits for it, and no organization gets all of it. */
export class Capacity {
  readonly #what: string;
  readonly #total: number;
  readonly #share: number;
  readonly #held = new Map<string | undefined, number>();
  #taken = 0;

  constructor(what: string, total: number, share = total) {
    this.#what = what;
    this.#total = total;
    this.#share = share;
  }

  /** Operators, and callers who are not known yet, count only towards the total. */
  take(caller?: Caller, amount = 1): GiveBack {
    const holder = caller && caller.role !== 'operator' ? (caller.organizationId ?? '') : undefined;
    if (holder !== undefined && (this.#held.get(holder) ?? 0) + amount > this.#share) {
      throw new Refusal(
        'rate_limited',
        `An organization may have ${this.#share} ${this.#what} at once. Try again shortly.`,
      );
    }
    if (this.#taken + amount > this.#total) {
      throw new Refusal(
        'unavailable',
        `The server takes ${this.#total} ${this.#what} at once, and did nothing with this request. Try again.`,
      );
    }
    this.#add(holder, amount);
    let left = amount;
    return () => {
      this.#add(holder, -left);
      left = 0;
    };
  }

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    const giveBack = this.take();
    return work().finally(giveBack);
  }

  #add(holder: string | undefined, amount: number): void {
    const held = (this.#held.get(holder) ?? 0) + amount;
    if (held === 0) this.#held.delete(holder);
    else this.#held.set(holder, held);
    this.#taken += amount;
  }
}
