import { type Effect, evolveStatus, membershipOf, tallyMoves, type WorkloadStatus } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { moveTallies, type TallyChange } from './rollouts.ts';
import { type Statuses, saveStatuses } from './workloads.ts';

/** Folds effects into the workloads' status and their rollouts' tallies. Answers with the statuses that changed. */
export async function foldEffects(trx: Db, before: Statuses, effects: readonly Effect[]): Promise<Statuses> {
  const fold = new EffectFold();
  fold.add(before, effects);
  await fold.store(trx);
  return fold.changed;
}

/** The same in two steps, so that a rebuild can fold many pages and store each status once. */
export class EffectFold {
  readonly changed = new Map<string, WorkloadStatus>();
  readonly #tallies = new Map<number, TallyChange>();

  add(before: Statuses, effects: readonly Effect[]): void {
    for (const effect of effects) {
      const { id } = effect.data.workload;
      const earlier = this.changed.get(id) ?? before.get(id);
      const later = evolveStatus(earlier, effect);
      this.changed.set(id, later);
      const moves = tallyMoves(earlier && membershipOf(earlier), membershipOf(later));
      for (const { rollout, standing, by } of moves) {
        const change = this.#tallies.getOrInsert(rollout, { id: rollout });
        change[standing] = (change[standing] ?? 0) + by;
      }
    }
  }

  async store(trx: Db): Promise<void> {
    if (this.changed.size > 0) await saveStatuses(trx, this.changed.values());
    await moveTallies(trx, [...this.#tallies.values()]);
  }
}
