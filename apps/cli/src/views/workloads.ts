import type { WorkloadView } from '@outfall/client';
import { parseUri } from '@outfall/domain';
import { warn } from '../terminal/output.ts';
import type { Columns } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';
import { listOf } from '../terminal/wording.ts';

export const WORKLOAD_COLUMNS: Columns<WorkloadView> = {
  WORKLOAD: ({ uri }) => uri,
  STATE: ({ state }) => paintState(state),
  REVISION: ({ revision }) => shortRevision(revision),
  PENDING: ({ pending }) => (pending ? paint('yellow', 'yes') : 'no'),
  RESTARTS: ({ restarts }) => `${restarts}`,
  READY: ({ pods }) => (pods.length > 0 ? `${pods.filter(({ ready }) => ready).length}/${pods.length}` : ''),
  OTLP: ({ otlp }) => otlp?.http ?? '',
  NOTE: ({ failure, detail }) => (failure ? paint('red', `Failed: ${failure}`) : (detail ?? '')),
};

export function paintState(state: WorkloadView['state']): Text {
  return paint(state === 'running' ? 'green' : 'dim', state);
}

export function shortRevision(revision: string | null | undefined): string {
  return revision?.slice(0, 12) ?? '-';
}

/** The one command that restarts these pending workloads. */
export function releaseCommand(scope: string, [only, ...others]: readonly string[]): string {
  if (only === undefined || others.length > 0) return `outfall rollout start ${scope}`;
  return `outfall ${parseUri(only).service ? 'service' : 'db'} restart ${only}`;
}

export function warnOfHeld(scope: string, workloads: readonly WorkloadView[]): void {
  const held = workloads.filter(({ held, pending }) => held && pending).map(({ uri }) => uri);
  if (held.length > 0)
    warn(`A save waits for ${listOf(held)}. Apply it with: ${releaseCommand(scope, held)}`);
}
