import {
  type Effect,
  nextRestart,
  nextRetreat,
  outcomeOf,
  published,
  type Stage,
  type WorkloadStatus,
} from '@outfall/domain';
import { pageStatuses } from '@outfall/projections';
import type { Host } from '@outfall/service-host';
import { commitEffects } from '@outfall/subscription';

export type Ending = Exclude<Stage, 'sent'>;

/** Stands in for the restart worker, whose runtime cannot be told to fail. Each attempt that is due takes these turns. */
export async function playAttempts(host: Host, endings: readonly Ending[]): Promise<void> {
  for (const status of await pageStatuses(host.db, '', 100)) {
    const record = (decide: (now: WorkloadStatus) => Effect[]): Promise<unknown> =>
      commitEffects(host, () => [{ workload: status.workload, decide: (now) => (now ? decide(now) : []) }]);
    const sent = nextRetreat(status) ?? nextRestart(status);
    if (!sent) continue;
    await record(() => [sent]);
    for (const stage of endings) await record((now) => effectsOf(now, stage));
  }
}

function effectsOf(status: WorkloadStatus, stage: Ending): Effect[] {
  const { workload, attempt } = status;
  if (!attempt) return [];
  const outcome = outcomeOf(workload, attempt, { stage, detail: 'Its pods are not ready.' });
  if (outcome.type !== 'outfall.restart.failed.v1') return [outcome];
  const { asOf, causes } = attempt;
  const rollout = published(status)?.rollout ?? asOf;
  return [outcome, { type: 'outfall.rollout.halted.v1', data: { workload, asOf, causes, rollout } }];
}
