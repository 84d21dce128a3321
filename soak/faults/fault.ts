import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Random } from '../random.ts';

export interface Fault {
  readonly name: string;
  /** How many strike in a storm of this kind alone. The quick ones come in numbers. */
  readonly perStorm: number;
  /** Resolves once it has healed, with whether it found something to strike. */
  strike(random: Random): Promise<boolean>;
}

/** How long a fault lies in wait for the bytes that it is after. */
export const AMBUSH_MS = 2000;

const turns = new WeakMap<object, LimitFunction>();

/** Faults overlap freely, except that those on one thing take turns. */
export function inTurn<Result>(thing: object, strike: () => Promise<Result>): Promise<Result> {
  const turn = turns.get(thing) ?? pLimit(1);
  turns.set(thing, turn);
  return turn(strike);
}

/** Breaks a thing, waits, and mends it. */
export function outage(
  thing: object,
  durationMs: number,
  steps: { begin(): unknown; end(): unknown },
): Promise<true> {
  return inTurn(thing, async () => {
    await steps.begin();
    await sleep(durationMs);
    await steps.end();
    return true as const;
  });
}
