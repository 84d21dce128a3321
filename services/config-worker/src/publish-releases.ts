import type { BuiltinBackend } from '@outfall/builtin-backend';
import { movesTheTarget, publication } from '@outfall/domain';
import { type EffectDecision, readLayers, readStatuses, type Statuses } from '@outfall/projections';
import type { Renderer } from '@outfall/revision';
import type { RevisionStore } from '@outfall/runtime';
import type { Host } from '@outfall/service-host';
import { commitEffects, type Deferral, eachTask, markTasks, type Task } from '@outfall/subscription';

export interface Publishing {
  readonly renderer: Renderer;
  readonly store: RevisionStore;
  readonly builtin: BuiltinBackend;
}

export async function publishReleases(
  host: Host,
  publishing: Publishing,
  tasks: readonly Task[],
): Promise<Deferral[]> {
  const { renderer, store, builtin } = publishing;
  const statuses = await readStatuses(
    host.db,
    tasks.map(({ workloadId }) => workloadId),
  );
  const deferrals: Deferral[] = [];
  const living = tasks.flatMap((task) => {
    const status = statuses.get(task.workloadId);
    return status && status.target?.state !== 'deleted' ? [{ task, status }] : [];
  });

  const released = await eachTask(living, deferrals, async ({ task, status }) => {
    const { workload, plan, release } = status;
    await builtin.provision(workload, plan, status.provisionAsOf);
    return release && { ...release, task, status, workload, ports: await store.ports(workload) };
  });
  const layersAt = await readLayers(host.db, released);
  const rendered = await renderer.render(
    released.map((release) => ({ ...release, layers: layersAt(release) })),
  );

  const results = released.map((release, index) => ({ ...release, result: rendered[index] }));
  const decisions = await eachTask(
    results,
    deferrals,
    async (release): Promise<EffectDecision | undefined> => {
      const { status, workload, ports, result } = release;
      // An erase waits for every release, so one that it left without its values had changed nothing.
      if (!result && release.asOf < (status.scrubbed ?? 0)) return undefined;
      if (!result) throw new Error('A value that this revision needs has been erased.');
      if (!movesTheTarget(status, release, result.inputs)) return undefined;
      await store.publish(workload, result.revision);
      const published = { revision: result.revision.id, inputs: result.inputs, ports };
      // A newer release may have come meanwhile. It takes this one's place, and has marked the workload again.
      return {
        workload,
        decide: (now) =>
          now?.release?.asOf === release.asOf ? [publication(now, now.release, published)] : [],
      };
    },
  );
  const committed: Statuses =
    decisions.length > 0 ? (await commitEffects(host, () => decisions)).statuses : new Map();

  // These too may have left something, such as a log group or half a revision.
  const others = [...statuses.keys()].filter((id) => !committed.has(id));
  const reread = others.length > 0 ? await readStatuses(host.db, others) : [];
  await handOverLeftovers(host, statuses, new Map([...committed, ...reread]));
  return deferrals;
}

/**
 * A revision that was being published as its workload was deleted, or its values erased, may have landed after the
 * clean-up. So the restart worker cleans up again. This goes by the statuses after publishing too, because another
 * replica may have dealt with the deletion meanwhile.
 */
async function handOverLeftovers({ db }: Host, before: Statuses, after: Statuses): Promise<void> {
  const marks = [...after.values()].flatMap(({ workload, target, scrubbed }) => {
    if (target?.state === 'deleted') return [{ workload, cause: target.asOf }];
    return scrubbed === before.get(workload.id)?.scrubbed ? [] : [{ workload, cause: scrubbed }];
  });
  await markTasks(db, 'restart-worker', marks);
}
