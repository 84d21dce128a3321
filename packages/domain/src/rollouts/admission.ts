import { type Rollout, stateOf } from './rollout.ts';

/** How many workloads may be restarting at once. */
export interface Caps {
  readonly fleet: number;
  readonly organization: number;
}

export interface Candidate {
  readonly id: string;
  readonly organizationId: string;
  readonly rollout: Rollout;
}

export interface Slot {
  readonly id: string;
  readonly organizationId: string;
}

/** Waves of 1, 2, 4, 8 and so on. Each opens once all those before it are done. */
export function roomInWave({ done, restarting }: Rollout): number {
  const waveEnd = 2 ** (Math.floor(Math.log2(done + 1)) + 1) - 1;
  return waveEnd - done - restarting;
}

/**
 * Chooses who restarts next. Each free slot goes to the organization that holds the fewest, and within it to the
 * rollout with the fewest restarting, so neither a large tenant nor a large rollout keeps a small one waiting.
 * A candidate that is still busy with an earlier attempt keeps its slot, and needs no other.
 */
export function admit<C extends Candidate>(
  candidates: readonly C[],
  slots: readonly Slot[],
  caps: Caps,
): C[] {
  const busy = new Set(slots.map(({ id }) => id));
  const held = new Counts<string>();
  const added = new Counts<number>();
  for (const { organizationId } of slots) held.add(organizationId);

  const fits = ({ id, organizationId, rollout }: C): boolean =>
    added.of(rollout.id) < roomInWave(rollout) &&
    (busy.has(id) || (busy.size < caps.fleet && held.of(organizationId) < caps.organization));
  const before = (a: C, b: C): number =>
    Number(busy.has(b.id)) - Number(busy.has(a.id)) ||
    held.of(a.organizationId) - held.of(b.organizationId) ||
    a.rollout.restarting + added.of(a.rollout.id) - (b.rollout.restarting + added.of(b.rollout.id)) ||
    a.rollout.id - b.rollout.id;

  const admitted: C[] = [];
  let open = candidates.filter((candidate) => stateOf(candidate.rollout) === 'running' && fits(candidate));
  while (open.length > 0) {
    const next = open.reduce((best, other) => (before(other, best) < 0 ? other : best));
    admitted.push(next);
    added.add(next.rollout.id);
    if (!busy.has(next.id)) held.add(next.organizationId);
    busy.add(next.id);
    open = open.filter((candidate) => candidate !== next && fits(candidate));
  }
  return admitted;
}

class Counts<Key> {
  readonly #counts = new Map<Key, number>();

  of(key: Key): number {
    return this.#counts.get(key) ?? 0;
  }

  add(key: Key): void {
    this.#counts.set(key, this.of(key) + 1);
  }
}
