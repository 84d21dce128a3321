import type { Effect } from '../events/effects.ts';
import type { Ports } from '../workload.ts';
import { published, type Release, type WorkloadStatus } from './status.ts';

/**
 * An automatic release moves the target only if the inputs did. Comparing revisions instead would let an
 * unrelated save restart every workload whose rendering an upgrade has changed.
 */
export function movesTheTarget(status: WorkloadStatus, release: Release, inputs: string): boolean {
  return release.explicit || published(status)?.inputs !== inputs;
}

export function publication(
  { workload }: WorkloadStatus,
  { asOf, causes, request, rollout, project }: Release,
  rendered: { readonly revision: string; readonly inputs: string; readonly ports: Ports },
): Effect {
  return {
    type: 'outfall.config.published.v1',
    data: { workload, asOf, causes, request, rollout, project, ...rendered },
  };
}
