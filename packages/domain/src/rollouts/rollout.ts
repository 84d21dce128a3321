import { nextRestart, nextRetreat } from '../workloads/attempts.ts';
import { published, type WorkloadStatus } from '../workloads/status.ts';
import type { Standing } from './standing.ts';

export type Tally = Readonly<Record<Standing, number>>;

/** The workloads that one command released. Its id is that command's position. */
export interface Rollout extends Tally {
  readonly id: number;
  readonly paused: boolean;
  /** How many failures it had when it was last resumed. */
  readonly excused: number;
}

export interface Membership {
  readonly rollout: number;
  readonly standing: Standing;
}

export const ROLLOUT_STATES = ['running', 'paused', 'halted', 'failed', 'completed'] as const;
export type RolloutState = (typeof ROLLOUT_STATES)[number];

export function stateOf({ queued, restarting, failed, excused, paused }: Rollout): RolloutState {
  if (queued > 0 && failed > excused) return 'halted';
  if (queued > 0 && paused) return 'paused';
  if (queued + restarting > 0) return 'running';
  return failed > 0 ? 'failed' : 'completed';
}

export function membershipOf(status: WorkloadStatus): Membership | undefined {
  const target = published(status);
  return target && { rollout: target.rollout, standing: standingOf(status, target.asOf) };
}

/** A slot lasts from the attempt to its outcome, and through the rollback of one that failed. */
export function holdsSlot(status: WorkloadStatus): boolean {
  const { attempt } = status;
  const restartsPods = attempt?.revision !== undefined || attempt?.action === 'rollback';
  return restartsPods && (attempt.outcome === undefined || nextRetreat(status) !== undefined);
}

/**
 * How the tallies move when a workload goes from one membership to another. A failure is never taken back,
 * or a halted rollout would go on by itself once its canary was given another target.
 */
export function tallyMoves(before?: Membership, after?: Membership): (Membership & { by: 1 | -1 })[] {
  if (!before) return after ? [{ ...after, by: 1 }] : [];
  if (before.rollout === after?.rollout) {
    const stays = before.standing === after.standing || before.standing === 'failed';
    return stays
      ? []
      : [
          { ...before, by: -1 },
          { ...after, by: 1 },
        ];
  }
  const unfinished = before.standing === 'queued' || before.standing === 'restarting';
  const leaving = unfinished ? tallyMoves(before, { ...before, standing: 'superseded' }) : [];
  return [...leaving, ...tallyMoves(undefined, after)];
}

function standingOf(status: WorkloadStatus, asOf: number): Standing {
  const { attempt } = status;
  if (!attempt || nextRestart(status)) return 'queued';
  if (attempt.asOf < asOf) return 'unchanged';
  if (attempt.action === 'rollback') return 'failed';
  return attempt.outcome === 'completed' ? 'done' : (attempt.outcome ?? 'restarting');
}
