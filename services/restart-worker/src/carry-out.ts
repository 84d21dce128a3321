import type { BuiltinBackend } from '@outfall/builtin-backend';
import { type Attempt, published, type WorkloadStatus } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { readLayers } from '@outfall/projections';
import type { Renderer } from '@outfall/revision';
import type { Observation, Runtime } from '@outfall/runtime';

export interface Means {
  readonly runtime: Runtime;
  readonly renderer: Renderer;
  readonly builtin: BuiltinBackend;
}

/** Makes sure that the runtime holds the attempt, and tells how it fares. It can be repeated at any point. */
export async function carryOut(
  db: Db,
  means: Means,
  status: WorkloadStatus,
  attempt: Attempt,
): Promise<Observation> {
  const { runtime, builtin } = means;
  const { workload } = status;
  const { number, action, revision, request = 0 } = attempt;
  if (action === 'removal') {
    await runtime.remove(workload);
    await builtin.remove(workload);
    return { phase: 'done', pods: [] };
  }

  const seen = await runtime.observe(workload);
  if (seen.intent?.attempt === number) return seen;
  if (seen.intent && seen.intent.attempt > number) {
    return {
      ...seen,
      phase: 'idle',
      detail: 'Its pods were restarted by an attempt that the log does not hold.',
    };
  }
  if (
    revision !== undefined &&
    !(await runtime.has(workload, revision)) &&
    !(await republish(db, means, status, revision))
  ) {
    return {
      ...seen,
      phase: 'failed',
      detail: `Revision ${revision} is gone. Restart the workload to make a new one.`,
    };
  }
  await runtime.apply(
    workload,
    revision === undefined
      ? { attempt: number, state: 'stopped' }
      : { attempt: number, state: 'running', revision, request },
  );
  return runtime.observe(workload);
}

/** Possible only while the same inputs still render to the same revision. */
async function republish(
  db: Db,
  { runtime, renderer, builtin }: Means,
  status: WorkloadStatus,
  id: string,
): Promise<boolean> {
  const target = published(status);
  const { workload, plan, ports } = status;
  if (!target || !ports) return false;
  const at = { ...target, workload };
  const layersAt = await readLayers(db, [at]);
  const [rendered] = await renderer.render([{ workload, layers: layersAt(at), ports }]);
  if (rendered?.revision.id !== id) return false;
  await builtin.provision(workload, plan);
  await runtime.publish(workload, rendered.revision);
  return true;
}
