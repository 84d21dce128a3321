import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { WorkloadRef } from '@outfall/domain';

// The platform sets these.
export const ORG_LABEL = 'outfall.dev/org';
export const DB_LABEL = 'outfall.dev/db';
export const SERVICE_LABEL = 'outfall.dev/service';
export const CONTAINER_ANNOTATION = 'outfall.dev/container';

// Outfall sets these.
/** The workload's id, on whatever holds or uses its revisions. Unlike a name, it is never reused. */
export const WORKLOAD_LABEL = 'outfall.dev/workload';
export const REVISION_ANNOTATION = 'outfall.dev/revision';
export const REQUEST_ANNOTATION = 'outfall.dev/request';
export const RECEIPT_ANNOTATION = 'outfall.dev/receipt';
export const FIELD_MANAGER = 'outfall';
/** Of the container, and of the volume that holds its config. */
export const SIDECAR = 'outfall-collector';

const REVISION_SECRET = /^outfall-[0-9a-z]+-[0-9a-f]{16}$/;

export function secretName(workload: WorkloadRef, revision: string): string {
  return `outfall-${workload.id}-${revision}`;
}

export function isRevisionSecret(name: string | undefined): boolean {
  return REVISION_SECRET.test(name ?? '');
}

/** Where a workload is looked for. Namesakes have the same address. */
export function addressOf({ namespace, organization, database, service }: WorkloadRef): string {
  return JSON.stringify([namespace, organization, database, service]);
}

export function addressIn({ namespace, labels = {} }: V1ObjectMeta = {}): string {
  return JSON.stringify([namespace, labels[ORG_LABEL], labels[DB_LABEL], labels[SERVICE_LABEL]]);
}

export interface Selection {
  readonly namespace: string;
  readonly labelSelector: string;
  readonly resourceVersion?: string;
}

/** What the platform has labelled as this workload. */
export function labelledAs({ namespace, organization, database, service }: WorkloadRef): Selection {
  const kind = service === undefined ? `!${SERVICE_LABEL}` : `${SERVICE_LABEL}=${service}`;
  return { namespace, labelSelector: `${ORG_LABEL}=${organization},${DB_LABEL}=${database},${kind}` };
}

/** What Outfall has marked as this workload's. */
export function markedFor({ namespace, id }: WorkloadRef): Selection {
  return { namespace, labelSelector: `${WORKLOAD_LABEL}=${id}` };
}
