import type { Effect, WorkloadRef, WorkloadStatus } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { foldEffects } from './fold-effects.ts';
import { lockStatuses, type Statuses } from './workloads.ts';

export interface EffectDecision {
  readonly workload: WorkloadRef;
  /** Sees the status as it is under the lock, which may be newer than the one that the work began with. */
  decide(status: WorkloadStatus | undefined): readonly Effect[];
}

export interface Decided {
  readonly effects: readonly Effect[];
  /** Of every workload that was decided on, after its effects. */
  readonly statuses: Statuses;
}

/** Decides under the workloads' locks, and folds the effects into their status. `trx` must go on to append them. */
export async function decideEffects(trx: Db, decisions: readonly EffectDecision[]): Promise<Decided> {
  if (decisions.length === 0) return { effects: [], statuses: new Map() };
  const before = await lockStatuses(
    trx,
    decisions.map(({ workload }) => workload),
  );
  const effects = decisions.flatMap(({ workload, decide }) => decide(before.get(workload.id)));
  return { effects, statuses: new Map([...before, ...(await foldEffects(trx, before, effects))]) };
}
