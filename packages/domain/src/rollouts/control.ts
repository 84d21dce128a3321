import type { Change } from '../events/changes.ts';
import { Refusal } from '../refusal.ts';
import { type Rollout, stateOf } from './rollout.ts';

/** The scope of the command that began the rollout. */
export interface RolloutOrigin {
  readonly subject: string;
  readonly databaseId?: string;
}

type Control = Change<'outfall.rollout.paused.v1' | 'outfall.rollout.resumed.v1'>;

export function pauseRollout(rollout: Rollout, { subject, databaseId }: RolloutOrigin): Control | undefined {
  if (rollout.paused) return undefined;
  if (rollout.queued === 0) throw nothingQueued(rollout);
  return { type: 'outfall.rollout.paused.v1', subject, data: { rollout: rollout.id, databaseId } };
}

/** Also lifts a halt: the workloads that failed stay on their last good revision, and the rest go on. */
export function resumeRollout(rollout: Rollout, { subject, databaseId }: RolloutOrigin): Control | undefined {
  if (!rollout.paused && rollout.queued === 0) throw nothingQueued(rollout);
  if (!rollout.paused && stateOf(rollout) === 'running') return undefined;
  const data = { rollout: rollout.id, excused: rollout.failed, databaseId };
  return { type: 'outfall.rollout.resumed.v1', subject, data };
}

function nothingQueued({ id }: Rollout): Refusal {
  return new Refusal('conflict', `Rollout ${id} has no workload left to restart.`);
}
