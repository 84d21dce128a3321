import type { Layers, Project, WorkloadRef } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { readSecretsAt } from './secrets-at.ts';

export interface WorkloadAt {
  readonly workload: WorkloadRef;
  readonly asOf: number;
  readonly project: Project;
}

/** Looks up the inputs of several workloads, each as of its own position, in one query. */
export async function readLayers(
  db: Db,
  wanted: readonly WorkloadAt[],
  only?: readonly string[],
): Promise<(at: WorkloadAt) => Layers> {
  const secretsAt = await readSecretsAt(
    db,
    wanted.flatMap(({ workload, asOf: position }) => [
      { scopeId: workload.organizationId, position },
      { scopeId: workload.databaseId, position },
    ]),
    only,
  );
  return ({ workload, asOf: position, project }) => ({
    organization: secretsAt({ scopeId: workload.organizationId, position }),
    database: secretsAt({ scopeId: workload.databaseId, position }),
    project,
  });
}
