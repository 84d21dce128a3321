import { published, type WorkloadStatus } from '../workloads/status.ts';
import type { Step } from '../workloads/steps.ts';
import { membershipOf } from './rollout.ts';

/**
 * The steps that a workload has not had yet. The fleet's rollout releases none that is queued or has failed in
 * a rollout of its tenant's, or an upgrade would send out what a pause or a halt is holding back.
 */
export function stepsDue(status: WorkloadStatus | undefined, steps: readonly Step[]): Step[] {
  const target = status && published(status);
  const standing = status && membershipOf(status)?.standing;
  const heldBack = target && !ofFleet(target) && (standing === 'queued' || standing === 'failed');
  return steps
    .filter(({ asOf }) => asOf > (status?.resolved ?? 0))
    .map((step) =>
      heldBack && ofFleet(step) && step.causes.length === 1 ? { ...step, release: undefined } : step,
    );
}

/** Any other rollout has the position of the command itself as its id. */
function ofFleet({ rollout, asOf }: Pick<Step, 'rollout' | 'asOf'>): boolean {
  return rollout !== asOf;
}
