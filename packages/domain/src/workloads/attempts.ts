import type { Action, Effect } from '../events/effects.ts';
import type { Attempt, Target, WorkloadStatus } from './status.ts';

/** The attempt to send next, if what was last sent is not what should run. */
export function nextAttempt(status: WorkloadStatus): Effect | undefined {
  const { workload, target, attempt, lastGood } = status;
  if (!target) return undefined;

  const send = (action: Action, what?: { revision: string; request?: number }): Effect => ({
    type: `outfall.${action}.sent.v1`,
    data: {
      workload,
      asOf: target.asOf,
      causes: target.causes,
      attempt: (attempt?.number ?? 0) + 1,
      revision: what?.revision,
      request: what?.request,
    },
  });

  if (!attempt || attempt.asOf < target.asOf) {
    if (target.state !== 'running') return send(target.state === 'stopped' ? 'stop' : 'removal');
    if (attempt && achieves(attempt, target)) return undefined;
    return send(attempt?.revision === undefined ? 'start' : 'restart', target);
  }
  const failed = attempt.outcome === 'failed' && attempt.revision !== undefined;
  return failed && lastGood && lastGood.revision !== attempt.revision
    ? send('rollback', lastGood)
    : undefined;
}

/** An attempt that failed can still complete, when its pods come up late and nothing has replaced it. */
export function outcomeOf(workload: WorkloadStatus['workload'], attempt: Attempt, error?: string): Effect {
  const { action, asOf, causes, number, revision } = attempt;
  const data = { workload, asOf, causes, attempt: number, revision };
  return error === undefined
    ? { type: `outfall.${action}.completed.v1`, data }
    : { type: `outfall.${action}.failed.v1`, data: { ...data, error } };
}

/** The revisions that may yet be run. */
export function revisionsInUse({ target, attempt, lastGood }: WorkloadStatus): string[] {
  const revisions = [
    target?.state === 'running' ? target.revision : undefined,
    attempt?.revision,
    lastGood?.revision,
  ];
  return [...new Set(revisions.filter((revision) => revision !== undefined))];
}

function achieves(attempt: Attempt, target: Target & { state: 'running' }): boolean {
  // A request that failed has had its try. Once its revision is taken back, the rollback has settled it.
  const requested =
    attempt.request === target.request || (attempt.action === 'rollback' && target.request <= attempt.asOf);
  return attempt.outcome !== 'failed' && attempt.revision === target.revision && requested;
}
