import {
  type Effect,
  effectStream,
  formatUri,
  groupBy,
  type WorkloadRef,
  type WorkloadStatus,
} from '@outfall/domain';
import { append, type Run } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { foldEffects } from './fold-effects.ts';
import { lockStatuses } from './workloads.ts';

export interface Decision {
  readonly workload: WorkloadRef;
  /** Sees the status as it is under the lock, which may be newer than the one that the work began with. */
  decide(status: WorkloadStatus | undefined): readonly Effect[];
}

/**
 * Appends effects and folds them into their workloads' status in one transaction, so the status is never
 * behind the log and two workers cannot both act on the same one. Answers with the statuses after it.
 */
export async function recordEffects(
  trx: Db,
  service: string,
  decisions: readonly Decision[],
): Promise<ReadonlyMap<string, WorkloadStatus>> {
  if (decisions.length === 0) return new Map();
  const before = await lockStatuses(
    trx,
    decisions.map(({ workload }) => workload),
  );
  const effects = decisions.flatMap(({ workload, decide }) => decide(before.get(workload.id)));
  if (effects.length === 0) return before;

  const changed = await foldEffects(trx, before, effects);
  await append(trx, runsOf(effects, `outfall:${service}`));
  return new Map([...before, ...changed]);
}

function runsOf(effects: readonly Effect[], actor: string): Run[] {
  const drafts = effects.map((effect) => {
    const { workload } = effect.data;
    const stream = effectStream(workload.databaseId);
    return { stream, subject: formatUri(workload), actor, effectKey: keyOf(effect), ...effect };
  });
  return [...groupBy(drafts, ({ stream }) => stream)].map(([stream, drafts]) => ({ stream, drafts }));
}

/** The log holds at most one effect of the same workload, type, cause and attempt. */
function keyOf({ type, data }: Effect): string {
  return `${data.workload.id} ${type} ${data.asOf} ${'attempt' in data ? data.attempt : 0}`;
}
