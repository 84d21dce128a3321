import {
  type Attempt,
  type Caps,
  type Effect,
  type EpochAt,
  membershipOf,
  nextDetachment,
  nextRetreat,
  type Outcome,
  outcomeOf,
  revisionsInUse,
  type WorkloadStatus,
} from '@outfall/domain';
import { readEpochs } from '@outfall/event-store';
import {
  type EffectDecision,
  readRollouts,
  readStatuses,
  type Statuses,
  saveObservations,
} from '@outfall/projections';
import type { Observation } from '@outfall/runtime';
import type { Host } from '@outfall/service-host';
import {
  commitEffects,
  type Deferral,
  eachTask,
  markTasks,
  type Task,
  type Work,
} from '@outfall/subscription';
import { carryOut, type Means } from './carry-out.ts';
import { createJudge } from './judge.ts';
import type { RestartMetrics } from './metrics.ts';

const RECHECK_MS = 2000;

export interface Restarting extends Means {
  readonly deadlineMs: number;
  readonly caps: Caps;
}

interface Followed {
  readonly task: Task;
  readonly status: WorkloadStatus;
  readonly attempt: Attempt;
  readonly observation: Observation;
  readonly outcome?: Outcome;
}

/** An attempt is logged before it is carried out, so a worker that dies in between is followed, not repeated. */
export function createReconciler(
  host: Host,
  restarting: Restarting,
  metrics: RestartMetrics,
  freed: () => void,
): Work {
  const { db } = host;
  const judge = createJudge(restarting.deadlineMs);

  const retreatOf = (status: WorkloadStatus): Effect | undefined =>
    nextRetreat(status) ??
    (restarting.runtime.canDetach?.(status.workload) ? nextDetachment(status) : undefined);

  async function sendRetreats(statuses: Statuses): Promise<Statuses> {
    const due = [...statuses.values()].filter(retreatOf);
    if (due.length === 0) return statuses;
    const after = await commitEffects(host, () =>
      due.map(({ workload }) => ({ workload, decide: (now) => [(now && retreatOf(now)) ?? []].flat() })),
    );
    await metrics.count(after.effects);
    return new Map([...statuses, ...after.statuses]);
  }

  async function follow(
    task: Task,
    status: WorkloadStatus | undefined,
    epochAt: EpochAt,
  ): Promise<Followed | undefined> {
    if (!status?.attempt) return undefined;
    const { attempt } = status;
    const observation = await carryOut(db, restarting, status, attempt, epochAt);
    if (!observation) {
      // A mark and no deferral, since the other worker may have finished the task.
      await markTasks(db, host.service, [{ workload: status.workload, cause: attempt.causes[0] }]);
      return undefined;
    }
    return {
      task,
      status,
      attempt,
      observation,
      outcome: judge(task.workloadId, attempt, observation),
    };
  }

  async function recordOutcomes(ended: readonly (Followed & { outcome: Outcome })[]): Promise<Statuses> {
    const failing = ended.flatMap(({ status, outcome }) =>
      outcome.stage === 'failed' ? (membershipOf(status) ?? []) : [],
    );
    const ids = failing.map(({ rollout }) => rollout);
    const rollouts = ids.length === 0 ? [] : await readRollouts(db, {}, { ids, limit: ids.length });
    const halting = new Set(rollouts.filter(({ queued }) => queued > 0).map(({ id }) => id));

    const after = await commitEffects(host, () => ended.map((one) => decideOutcome(one, halting)));
    freed();
    await metrics.count(after.effects);
    return after.statuses;
  }

  /** Only after the outcome is logged: a success that a newer attempt overtook never becomes the last good one. */
  async function prune({ status, attempt, observation }: Followed, after?: Statuses): Promise<undefined> {
    if (observation.phase === 'progressing' || attempt.action === 'removal') return;
    const { workload } = status;
    await restarting.runtime.prune(workload, revisionsInUse(after?.get(workload.id) ?? status));
  }

  return async (tasks) => {
    const statuses = await sendRetreats(
      await readStatuses(
        db,
        tasks.map(({ workloadId }) => workloadId),
      ),
    );
    const epochAt = await readEpochs(db);
    const deferrals: Deferral[] = [];
    const followed = await eachTask(
      tasks.map((task) => ({ task })),
      deferrals,
      ({ task }) => follow(task, statuses.get(task.workloadId), epochAt),
    );
    await saveObservations(
      db,
      new Map(followed.map(({ task, observation }) => [task.workloadId, observation])),
    );

    const ended = followed.flatMap(({ outcome, ...rest }) => (outcome ? [{ ...rest, outcome }] : []));
    const after = ended.length > 0 ? await recordOutcomes(ended) : undefined;
    await eachTask(followed, deferrals, (one) => prune(one, after));
    for (const { task, attempt, observation, outcome } of followed) {
      // A failure may call for a rollback, and an attempt that is under way has a deadline.
      if (outcome?.stage === 'failed') deferrals.push({ task, afterMs: 0 });
      const underway =
        !attempt.outcome || (attempt.outcome === 'deferred' && observation.phase === 'progressing');
      if (!outcome && underway) deferrals.push({ task, afterMs: RECHECK_MS, note: observation.detail });
    }
    return deferrals;
  };
}

function decideOutcome(
  { status: { workload }, attempt, outcome }: Followed & { outcome: Outcome },
  halting: ReadonlySet<number>,
): EffectDecision {
  return {
    workload,
    decide(now): Effect[] {
      if (now?.attempt?.number !== attempt.number || now.attempt.outcome !== attempt.outcome) return [];
      const effects = [outcomeOf(workload, attempt, outcome)];
      const { rollout = 0, standing } = membershipOf(now) ?? {};
      if (outcome.stage === 'failed' && standing === 'restarting' && halting.has(rollout)) {
        const { asOf, causes } = attempt;
        effects.push({ type: 'outfall.rollout.halted.v1', data: { workload, asOf, causes, rollout } });
      }
      return effects;
    },
  };
}
