import { type Effect, evolveStatus, membershipOf, tallyMoves, type WorkloadStatus } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { moveTallies } from './rollouts.ts';
import { type Statuses, saveStatuses } from './workloads.ts';

/** Folds effects into the workloads' status and their rollouts' tallies. Answers with the statuses that changed. */
export async function foldEffects(trx: Db, before: Statuses, effects: readonly Effect[]): Promise<Statuses> {
  const changed = new Map<string, WorkloadStatus>();
  const moves = effects.flatMap((effect) => {
    const { id } = effect.data.workload;
    const earlier = changed.get(id) ?? before.get(id);
    const later = evolveStatus(earlier, effect);
    changed.set(id, later);
    return tallyMoves(earlier && membershipOf(earlier), membershipOf(later));
  });
  if (changed.size > 0) await saveStatuses(trx, changed.values());
  await moveTallies(trx, moves);
  return changed;
}
