import { type Caller, Refusal } from '@outfall/domain';

/** How far past the total an operator may go, so that tenants cannot lock out the one who can end their overload. */
const OPERATOR_RESERVE = 1 / 8;

/** Something that a replica has only so much of. Nobody waits for it, and no organization gets all of it. */
export class Capacity {
  readonly #what: string;
  readonly #total: number;
  readonly #share: number;
  readonly #held = new Map<string, number>();
  #taken = 0;

  constructor(what: string, total: number, share = total) {
    this.#what = what;
    this.#total = total;
    this.#share = share;
  }

  take(caller: Caller | undefined, amount = 1): void {
    const holder = holderOf(caller);
    if (holder !== undefined && (this.#held.get(holder) ?? 0) + amount > this.#share) {
      throw new Refusal(
        'rate_limited',
        `An organization may have ${this.#share} ${this.#what} at once. Try again shortly.`,
      );
    }
    const total = caller?.role === 'operator' ? this.#total * (1 + OPERATOR_RESERVE) : this.#total;
    if (this.#taken + amount > total) {
      throw new Refusal(
        'unavailable',
        `The server takes ${total} ${this.#what} at once, and did nothing with this request. Try again.`,
      );
    }
    this.#add(holder, amount);
  }

  giveBack(caller: Caller | undefined, amount = 1): void {
    this.#add(holderOf(caller), -amount);
  }

  async during<Result>(work: () => Promise<Result>, caller?: Caller): Promise<Result> {
    this.take(caller);
    try {
      return await work();
    } finally {
      this.giveBack(caller);
    }
  }

  #add(holder: string | undefined, amount: number): void {
    this.#taken += amount;
    if (holder === undefined) return;
    const held = (this.#held.get(holder) ?? 0) + amount;
    if (held === 0) this.#held.delete(holder);
    else this.#held.set(holder, held);
  }
}

/** Operators, and callers who are not known yet, have no share. The fleet's viewers have one between them. */
function holderOf(caller: Caller | undefined): string | undefined {
  return caller && caller.role !== 'operator' ? (caller.organizationId ?? '') : undefined;
}
