import type { Effect } from '@outfall/domain';

/** The log holds at most one effect of the same workload, type, cause and attempt. */
export function effectKeyOf({ type, data }: Effect): string {
  return `${effectKeyPrefix(data.workload.id)}${type} ${data.asOf} ${'attempt' in data ? data.attempt : 0}`;
}

/** Tells a workload's effects from its neighbours' without reading their data. */
export function effectKeyPrefix(workloadId: string): string {
  return `${workloadId} `;
}
