import type { EffectEvent } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import type { StreamRun } from '../events/checkpoints.ts';
import { type Mark, markTasks } from './marks.ts';

/**
 * For a level-triggered worker, an effect only marks its workload, whose state the worker then rereads.
 * Answers with whether any effect was wanted.
 */
export async function markForEffects(
  trx: Db,
  worker: string,
  runs: readonly StreamRun[],
  wanted: (effect: EffectEvent) => boolean,
): Promise<boolean> {
  const marks = new Map<string, Mark>();
  for (const { data } of runs.flatMap(({ events }) => events as EffectEvent[]).filter(wanted)) {
    const cause = Math.min(data.causes[0] ?? data.asOf, marks.get(data.workload.id)?.cause ?? Infinity);
    marks.set(data.workload.id, { workload: data.workload, cause });
  }
  await markTasks(trx, worker, [...marks.values()]);
  return marks.size > 0;
}
