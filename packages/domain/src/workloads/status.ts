import type { Project } from '../entry.ts';
import { type Action, actionOf, atStage, type Effect } from '../events/effects.ts';
import type { Plan } from '../plan.ts';
import type { Ports, WorkloadRef } from '../workload.ts';
import { joinCauses } from './causes.ts';

export interface Caused {
  readonly asOf: number;
  readonly causes: readonly number[];
}

/** Inputs that may go out, and that have not been published yet. */
export interface Release extends Caused {
  readonly explicit: boolean;
  readonly rollout: number;
  readonly request: number;
  readonly project: Project;
}

export interface Published extends Caused {
  readonly state: 'running';
  readonly revision: string;
  readonly inputs: string;
  readonly rollout: number;
  readonly request: number;
  readonly project: Project;
}

export type Target = Published | (Caused & { readonly state: 'stopped' | 'deleted' });

export interface Attempt extends Caused {
  readonly number: number;
  readonly action: Action;
  /** Both are absent when it stops or removes the workload, or goes back to the platform's own pods. */
  readonly revision?: string;
  readonly request?: number;
  /** That of the target which it was sent for. The target may have moved on since. */
  readonly project?: Project;
  readonly outcome?: 'completed' | 'failed' | 'deferred';
}

/** What a workload's effects add up to. It is all that the config and restart workers decide from. */
export interface WorkloadStatus {
  readonly workload: WorkloadRef;
  /** The newest command that the projector has passed on. */
  readonly resolved: number;
  /** The last command that erased values. A release from before it may no longer render. */
  readonly scrubbed?: number;
  readonly plan: Plan;
  /** The last command that changed its plan or asked for a restart. Its built-in backend is set up again for each. */
  readonly provisionAsOf?: number;
  readonly ports?: Ports;
  readonly release?: Release;
  readonly target?: Target;
  readonly attempt?: Attempt;
  /** The revision of the last attempt that completed; absent while stopped or detached. */
  readonly running?: string;
  readonly lastGood?: Caused & Pick<Attempt, 'request' | 'project'> & { readonly revision: string };
  /** Why the target does not run. */
  readonly failure?: string;
  readonly restarts: number;
}

export function evolveStatus(before: WorkloadStatus | undefined, effect: Effect): WorkloadStatus {
  const { workload, asOf, causes } = effect.data;
  const known = before ?? { workload, resolved: 0, plan: 'community', restarts: 0 };
  // A stopped workload's last revision may hold what was erased, and it starts with the newest anyway.
  const lastGood = runsLastGood(known) ? known.lastGood : undefined;
  const status = 'scrub' in effect.data && effect.data.scrub ? { ...known, scrubbed: asOf, lastGood } : known;

  if (effect.type === 'outfall.backends.resolved.v1') {
    const { plan, project, release: kind, request, rollout } = effect.data;
    const provisionAsOf = plan !== status.plan || request !== undefined ? asOf : status.provisionAsOf;
    if (!kind) return { ...status, resolved: asOf, plan, provisionAsOf };
    const unpublished = status.release;
    const release = {
      asOf,
      project,
      rollout,
      causes: joinCauses(unpublished?.causes ?? [], causes),
      explicit: kind === 'explicit' || unpublished?.explicit === true,
      request: request ?? unpublished?.request ?? published(status)?.request ?? 0,
    };
    return { ...status, resolved: asOf, plan, provisionAsOf, release };
  }
  if (effect.type === 'outfall.workload.withdrawn.v1') {
    const target = { asOf, causes, state: effect.data.state };
    return { ...status, resolved: asOf, target, release: undefined, failure: undefined };
  }
  if (effect.type === 'outfall.config.published.v1') {
    const { revision, inputs, request, rollout, project, ports } = effect.data;
    const target = { state: 'running', asOf, causes, revision, inputs, request, rollout, project } as const;
    return { ...status, ports, target, release: undefined, failure: undefined };
  }
  if (atStage(effect, 'sent')) {
    const { attempt: number, revision, request } = effect.data;
    const action = actionOf(effect);
    const attempt = { number, action, asOf, causes, revision, request, project: published(status)?.project };
    const restarts = status.restarts + (action === 'restart' ? 1 : 0);
    return { ...status, attempt, restarts, failure: action === 'rollback' ? status.failure : undefined };
  }
  return status.attempt ? withOutcome(status, status.attempt, effect) : status;
}

function withOutcome(status: WorkloadStatus, attempt: Attempt, effect: Effect): WorkloadStatus {
  // The failure that led to a rollback stays in view, whatever becomes of the rollback.
  const earlierFailure = attempt.action === 'rollback' ? status.failure : undefined;
  if (atStage(effect, 'failed')) {
    return {
      ...status,
      attempt: { ...attempt, outcome: 'failed' },
      failure: earlierFailure ?? effect.data.error,
    };
  }
  if (atStage(effect, 'deferred')) return { ...status, attempt: { ...attempt, outcome: 'deferred' } };
  if (!atStage(effect, 'completed')) return status;
  const { action, asOf, causes, revision, request, project } = attempt;
  return {
    ...status,
    attempt: { ...attempt, outcome: 'completed' },
    running: revision,
    lastGood:
      revision === undefined || action === 'rollback'
        ? status.lastGood
        : { asOf, causes, revision, request, project },
    failure: earlierFailure,
  };
}

/** Its pods are on the last good revision, or on their way back to it. */
export function runsLastGood({ running, attempt }: WorkloadStatus): boolean {
  return running !== undefined || attempt?.action === 'rollback';
}

export function published({ target }: WorkloadStatus): Published | undefined {
  return target?.state === 'running' ? target : undefined;
}
