import { isDeepStrictEqual } from 'node:util';
import type { BuiltinBackend } from '@outfall/builtin-backend';
import { type Attempt, type EpochAt, published, type WorkloadStatus } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { readLayers } from '@outfall/projections';
import type { Renderer } from '@outfall/revision';
import { intentOf, isAhead, type Observation, type Runtime } from '@outfall/runtime';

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
  epochAt: EpochAt,
): Promise<Observation> {
  const { runtime, builtin } = means;
  const { workload } = status;
  if (attempt.action === 'removal') {
    const unfinished = await runtime.remove(workload);
    await builtin.remove(workload);
    return unfinished ?? { phase: 'done', pods: [] };
  }

  const intent = intentOf(attempt, epochAt);
  const seen = await runtime.observe(workload);
  if (isDeepStrictEqual(seen.intent, intent)) return seen;
  if (isAhead(seen.intent, intent)) {
    return {
      ...seen,
      phase: 'idle',
      detail:
        'Its pods follow an attempt that the log does not hold. Once the operator has run "outfall recover", the next save or restart reaches them.',
    };
  }

  const { revision } = attempt;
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
  await (intent.state === 'detached' ? runtime.detach?.(workload, intent) : runtime.apply(workload, intent));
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
