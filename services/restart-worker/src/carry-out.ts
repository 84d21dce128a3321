import { isDeepStrictEqual } from 'node:util';
import type { BuiltinBackend } from '@outfall/builtin-backend';
import type { Attempt, EpochAt, WorkloadStatus } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { readLayers, readStatuses } from '@outfall/projections';
import type { Renderer } from '@outfall/revision';
import { intentOf, isAhead, type Observation, type Runtime } from '@outfall/runtime';

export interface Means {
  readonly runtime: Runtime;
  readonly renderer: Renderer;
  readonly builtin: BuiltinBackend;
}

/**
 * Makes sure that the runtime holds the attempt, and tells how it fares. It can be repeated at any point.
 * It answers with nothing if another worker has got in its way, and the workload needs a fresh look.
 */
export async function carryOut(
  db: Db,
  means: Means,
  status: WorkloadStatus,
  attempt: Attempt,
  epochAt: EpochAt,
): Promise<Observation | undefined> {
  const { runtime, builtin } = means;
  const { workload } = status;
  if (attempt.action === 'removal') {
    const unfinished = await runtime.remove(workload);
    await builtin.remove(workload);
    return unfinished ?? { phase: 'done', pods: [] };
  }

  const intent = intentOf(attempt, epochAt);
  const seen = await runtime.observe(workload);
  const { revision } = attempt;
  const isMissing = async (): Promise<boolean> =>
    revision !== undefined && !(await runtime.has(workload, revision));
  if (isDeepStrictEqual(seen.intent, intent) && !(seen.phase === 'failed' && (await isMissing())))
    return seen;
  if (isAhead(seen.intent, intent)) {
    return {
      ...seen,
      phase: 'idle',
      detail:
        'Its pods follow an attempt that the log does not hold. Once the operator has run "outfall recover", the next save or restart reaches them.',
    };
  }

  if (await isMissing()) {
    const obstacle = await republish(db, means, status, attempt);
    // It may be missing because the workload was removed, and a runtime has no attempt left to hold against this one.
    const now = (await readStatuses(db, [workload.id])).get(workload.id);
    if (now?.attempt?.number !== attempt.number) return undefined;
    if (obstacle) return { ...seen, ...obstacle };
  }
  await (intent.state === 'detached' ? runtime.detach?.(workload, intent) : runtime.apply(workload, intent));
  const after = await runtime.observe(workload);
  // Another worker's prune can take the revision away between the look above and the runtime's own.
  return after.phase === 'failed' && !attempt.outcome && (await isMissing()) ? undefined : after;
}

/** Possible only while the same inputs still render to the same revision. Answers with what prevents it, if anything. */
async function republish(
  db: Db,
  { runtime, renderer, builtin }: Means,
  status: WorkloadStatus,
  attempt: Attempt,
): Promise<Pick<Observation, 'phase' | 'detail'> | undefined> {
  const gone = {
    phase: 'failed',
    detail: `Revision ${attempt.revision} is gone. Restart the workload to make a new one.`,
  } as const;
  const { workload, plan, ports } = status;
  const { asOf, project } = (attempt.action === 'rollback' && status.lastGood) || attempt;
  if (!project || !ports) return gone;
  const at = { workload, asOf, project };
  const layersAt = await readLayers(db, [at]);
  const [rendered] = await renderer.render([{ workload, layers: layersAt(at), ports }]);
  // Only a deletion erases values that are about to run. The removal is on its way, and no rollout need halt.
  if (!rendered) return { phase: 'idle', detail: 'Its values have been erased.' };
  if (rendered.revision.id !== attempt.revision) return gone;
  await builtin.provision(workload, plan);
  // The config worker may have applied a newer plan meanwhile, whose retention this must not cut short. It is
  // checked before the publishing, since a retry that finds the revision never comes here.
  const newest = (await readStatuses(db, [workload.id])).get(workload.id)?.plan ?? plan;
  if (newest !== plan) await builtin.provision(workload, newest);
  await runtime.publish(workload, rendered.revision);
  return undefined;
}
