import type { Action, Effect } from '../events/effects.ts';
import type { WorkloadRef } from '../workload.ts';
import { type Attempt, type Caused, type Published, published, type WorkloadStatus } from './status.ts';

/** The start or restart that would bring the workload to its target. A rollout must admit it. */
export function nextRestart(status: WorkloadStatus): Effect | undefined {
  const { attempt } = status;
  const target = published(status);
  if (!target || (attempt && (attempt.asOf >= target.asOf || achieves(attempt, target)))) return undefined;
  return send(status, attempt?.revision === undefined ? 'start' : 'restart', target);
}

/** The stop, removal or rollback that is due. None of these waits for a turn. */
export function nextRetreat(status: WorkloadStatus): Effect | undefined {
  const { target, attempt, lastGood } = status;
  if (target && target.state !== 'running') {
    if (attempt && attempt.asOf >= target.asOf) return undefined;
    return send(status, target.state === 'stopped' ? 'stop' : 'removal', target);
  }
  if (attempt?.outcome !== 'failed' || attempt.revision === undefined) return undefined;
  if (!lastGood || lastGood.revision === attempt.revision) return undefined;
  return send(status, 'rollback', { ...attempt, revision: lastGood.revision, request: lastGood.request });
}

/** With no good revision to go back to, a rollback to none. Only for a workload that can run without Outfall. */
export function nextDetachment(status: WorkloadStatus): Effect | undefined {
  const { attempt, lastGood } = status;
  const hasFailed = attempt?.outcome === 'failed' && attempt.revision !== undefined;
  if (!hasFailed || lastGood || !published(status)) return undefined;
  return send(status, 'rollback', { asOf: attempt.asOf, causes: attempt.causes });
}

export type Outcome =
  { readonly stage: 'completed' } | { readonly stage: 'failed' | 'deferred'; readonly detail: string };

/** An attempt that failed or was deferred can still complete, when its pods come up and nothing has replaced it. */
export function outcomeOf(workload: WorkloadRef, attempt: Attempt, outcome: Outcome): Effect {
  const { action, asOf, causes, number, revision } = attempt;
  const data = { workload, asOf, causes, attempt: number, revision };
  switch (outcome.stage) {
    case 'completed':
      return { type: `outfall.${action}.completed.v1`, data };
    case 'failed':
      return { type: `outfall.${action}.failed.v1`, data: { ...data, error: outcome.detail } };
    case 'deferred':
      return { type: `outfall.${action}.deferred.v1`, data: { ...data, detail: outcome.detail } };
  }
}

/** The revisions that may yet be run. */
export function revisionsInUse(status: WorkloadStatus): string[] {
  const revisions = [published(status)?.revision, status.attempt?.revision, status.lastGood?.revision];
  return [...new Set(revisions.filter((revision) => revision !== undefined))];
}

function send(
  { workload, attempt }: WorkloadStatus,
  action: Action,
  { asOf, causes, revision, request }: Caused & Pick<Attempt, 'revision' | 'request'>,
): Effect {
  const data = { workload, asOf, causes, attempt: (attempt?.number ?? 0) + 1, revision, request };
  return { type: `outfall.${action}.sent.v1`, data };
}

function achieves(attempt: Attempt, target: Published): boolean {
  // A request whose restart was rolled back has had its try, so taking the bad change back restarts nothing.
  const requested =
    attempt.request === target.request || (attempt.action === 'rollback' && target.request <= attempt.asOf);
  return attempt.outcome !== 'failed' && attempt.revision === target.revision && requested;
}
