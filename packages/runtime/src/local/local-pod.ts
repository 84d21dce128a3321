import type { PodDeliveries } from '../deliveries/deliveries.ts';
import type { Pod } from '../runtime.ts';

/** On one machine a workload has a single pod. */
export const LOCAL_POD = 'local';

export function localPod(revision: string, ready: boolean): Pod {
  return { name: LOCAL_POD, revision, ready };
}

export function unknownDeliveries(revision: string, reason: string): PodDeliveries {
  return { pod: LOCAL_POD, revision, known: false, reason };
}

export function missingRevision(revision: string): string {
  return `Revision ${revision} is missing from the data folder. Restart the workload to publish it again.`;
}
