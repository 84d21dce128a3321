import { isDeepStrictEqual } from 'node:util';
import type { BuiltinBackend } from '@outfall/builtin-backend';
import { type Attempt, published, type WorkloadStatus } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { readLayers } from '@outfall/projections';
import type { Renderer } from '@outfall/revision';
import type { Detachment, Intent, Observation, Runtime } from '@outfall/runtime';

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
  if (attempt.action === 'removal') {
    const unfinished = await runtime.remove(workload);
    await builtin.remove(workload);
    return unfinished ?? { phase: 'done', pods: [] };
  }

  const intent = intentOf(attempt);
  const seen = await runtime.observe(workload);
  // The number is not enough: a log that was restored to an earlier time gives it out again.
  if (isDeepStrictEqual(seen.intent, intent)) return seen;
  if (seen.intent && seen.intent.attempt > intent.attempt) {
    return {
      ...seen,
      phase: 'idle',
      detail: 'Its pods were restarted by an attempt that the log does not hold.',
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

function intentOf({ number: attempt, action, revision, request = 0 }: Attempt): Intent | Detachment {
  if (revision !== undefined) return { attempt, state: 'running', revision, request };
  return action === 'rollback' ? { attempt, state: 'detached' } : { attempt, state: 'stopped' };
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
