import type { WorkloadView } from '@outfall/client';
import { parseUri } from '@outfall/domain';
import { listOf, shortRevision } from '@outfall/wording';
import { warn } from '../terminal/output.ts';
import { type Columns, table } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';

export const WORKLOAD_COLUMNS: Columns<WorkloadView> = {
  WORKLOAD: ({ uri }) => uri,
  STATE: ({ state }) => paintState(state),
  REVISION: ({ revision }) => shortRevision(revision),
  PENDING: ({ pending }) => (pending ? paint('yellow', 'yes') : 'no'),
  RESTARTS: ({ restarts }) => `${restarts}`,
  READY: ({ pods }) => (pods.length > 0 ? `${pods.filter(({ ready }) => ready).length}/${pods.length}` : ''),
  OTLP: ({ otlp }) => otlp?.http ?? '',
  NOTE: ({ failure, detail }) => [
    failure ? paint('red', `Failed: ${failure}`) : '',
    failure && detail ? ' ' : '',
    detail ?? '',
  ],
};

const POD_COLUMNS: Columns<WorkloadView['pods'][number] & { uri: string }> = {
  POD: ({ name }) => name,
  WORKLOAD: ({ uri }) => uri,
  REVISION: ({ revision }) => shortRevision(revision),
  READY: ({ ready }) => (ready ? 'yes' : paint('yellow', 'no')),
};

export function workloadLines(workloads: readonly WorkloadView[]): Text[] {
  const pods = workloads.flatMap(({ uri, pods }) => pods.map((pod) => ({ ...pod, uri })));
  return [
    ...table(workloads, WORKLOAD_COLUMNS),
    ...(pods.length > 0 ? ['', ...table(pods, POD_COLUMNS)] : []),
  ];
}

export function paintState(state: WorkloadView['state']): Text {
  return paint(state === 'running' ? 'green' : 'dim', state);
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
