import { isDeepStrictEqual } from 'node:util';
import type { Attempt, EpochAt } from '@outfall/domain';
import type { Detachment, Intent } from './runtime.ts';

const NUMBERS_PER_EPOCH = 1_000_000;

/**
 * A restored log gives attempt numbers and positions out again, so each is lifted by the epoch of its command. A
 * command from after a recovery then outranks all that was lost, and work that the backup left unfinished does not.
 */
export function intentOf(
  { number, action, asOf, revision, request = 0 }: Attempt,
  epochAt: EpochAt,
): Intent | Detachment {
  const lift = (position: number): number => (epochAt(position) - 1) * NUMBERS_PER_EPOCH;
  const attempt = number + lift(asOf);
  if (revision !== undefined)
    return { attempt, state: 'running', revision, request: request + lift(request) };
  return action === 'rollback' ? { attempt, state: 'detached' } : { attempt, state: 'stopped' };
}

/** Whether a runtime holds an intent that `wanted` must not replace. */
export function isAhead(held: Intent | Detachment | undefined, wanted: Intent | Detachment): boolean {
  return held !== undefined && held.attempt >= wanted.attempt && !isDeepStrictEqual(held, wanted);
}

/** The epoch of the command behind an intent. */
export function epochOf({ attempt }: Intent | Detachment): number {
  return Math.floor(attempt / NUMBERS_PER_EPOCH) + 1;
}
