import type { Random } from '../random.ts';
import type { Fault } from './fault.ts';

const MIXED = 'mixed';
const KINDS_IN_A_MIX = 5;
const MIXES_PER_ROUND = 5;

/** Faults that strike together. Once they have all healed, the run measures how soon work resumes. */
export interface Storm {
  readonly name: string;
  readonly faults: readonly Fault[];
}

/** Each round has a storm of each kind alone, which tells what that kind costs, and some that mix kinds. */
export function* storms(kinds: readonly Fault[], random: Random): Generator<Storm> {
  for (;;) {
    const alone = kinds.map((kind) => ({ name: kind.name, faults: times(kind, kind.perStorm) }));
    const mixes = Array.from({ length: MIXES_PER_ROUND }, () =>
      mix(random.shuffle(kinds).slice(0, KINDS_IN_A_MIX)),
    );
    yield* random.shuffle([...alone, ...mixes]);
  }
}

export function mix(kinds: readonly Fault[]): Storm {
  return { name: MIXED, faults: kinds.flatMap((kind) => times(kind, Math.ceil(kind.perStorm / 2))) };
}

function times(kind: Fault, count: number): Fault[] {
  return Array.from({ length: count }, () => kind);
}
