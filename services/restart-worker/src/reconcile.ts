import { type Attempt, nextAttempt, outcomeOf, revisionsInUse, type WorkloadStatus } from '@outfall/domain';
import { type Decision, readStatuses, type Statuses, saveObservations } from '@outfall/projections';
import type { Observation } from '@outfall/runtime';
import type { Host } from '@outfall/service-host';
import { commitEffects, type Deferral, eachTask, type Task, type Work } from '@outfall/subscription';
import { carryOut, type Means } from './carry-out.ts';
import { createRestartMetrics } from './metrics.ts';

const RECHECK_MS = 2000;

export interface Restarting extends Means {
  readonly deadlineMs: number;
}

interface Underway {
  readonly task: Task;
  readonly status: WorkloadStatus;
  readonly attempt: Attempt;
}

/** An attempt is logged before it is carried out, so a worker that dies in between is followed, not repeated. */
export function createReconciler(host: Host, restarting: Restarting): Work {
  const metrics = createRestartMetrics(host);

  async function admit(tasks: readonly Task[]): Promise<Statuses> {
    const statuses = await readStatuses(
      host.db,
      tasks.map(({ workloadId }) => workloadId),
    );
    const due = [...statuses.values()].filter(nextAttempt);
    if (due.length === 0) return statuses;
    const admitted = await commitEffects(host, () =>
      due.map(({ workload }) => ({ workload, decide: (now) => [(now && nextAttempt(now)) ?? []].flat() })),
    );
    await metrics.sent([...admitted.values()]);
    return new Map([...statuses, ...admitted]);
  }

  async function follow(
    underway: Underway,
    deferrals: Deferral[],
    seen: Map<string, Observation>,
  ): Promise<Decision | undefined> {
    const { task, status, attempt } = underway;
    const { workload } = status;
    const observation = overdue(
      await carryOut(host.db, restarting, status, attempt),
      attempt,
      restarting.deadlineMs,
    );
    seen.set(workload.id, observation);
    const { phase, detail } = observation;
    if (phase === 'done' && attempt.action !== 'removal') {
      // Until it is done, the revision before it may still be the one to go back to.
      const kept = attempt.revision === undefined ? status : { ...status, lastGood: undefined };
      await restarting.runtime.prune(workload, revisionsInUse(kept));
    }
    if (phase === 'waiting' || phase === 'progressing') {
      if (!attempt.outcome) deferrals.push({ task, afterMs: RECHECK_MS, note: detail });
      return undefined;
    }
    const outcome = phase === 'done' ? 'completed' : 'failed';
    if (attempt.outcome === outcome || attempt.outcome === 'completed') return undefined;
    // A failure may call for a rollback.
    if (outcome === 'failed') deferrals.push({ task, afterMs: 0 });
    metrics.ended(attempt, outcome);

    const effect = outcomeOf(workload, attempt, outcome === 'failed' ? (detail ?? 'It failed.') : undefined);
    const unchanged = (now?: Attempt): boolean =>
      now?.number === attempt.number && now.outcome === attempt.outcome;
    return { workload, decide: (now) => (unchanged(now?.attempt) ? [effect] : []) };
  }

  return async (tasks) => {
    const statuses = await admit(tasks);
    const underway = tasks.flatMap((task) => {
      const status = statuses.get(task.workloadId);
      return status?.attempt ? [{ task, status, attempt: status.attempt }] : [];
    });
    const deferrals: Deferral[] = [];
    const seen = new Map<string, Observation>();
    const outcomes = await eachTask(underway, deferrals, (one) => follow(one, deferrals, seen));
    await saveObservations(host.db, seen);
    if (outcomes.length > 0) await commitEffects(host, () => outcomes);
    return deferrals;
  };
}

function overdue(observation: Observation, { sentAt }: Attempt, deadlineMs: number): Observation {
  if (observation.phase !== 'progressing' || Date.now() - Date.parse(sentAt) < deadlineMs) return observation;
  const detail = `It was not ready within ${deadlineMs / 1000} s. ${observation.detail ?? ''}`.trim();
  return { ...observation, phase: 'failed', detail };
}
