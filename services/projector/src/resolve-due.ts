import { type Effect, resolution, resolveBackends, type Step, stepsDue, withdrawal } from '@outfall/domain';
import { readLayers } from '@outfall/projections';
import type { Host } from '@outfall/service-host';
import { commitEffects, type Task, takePayloads } from '@outfall/subscription';

/** Turns what the workloads are owed into effects. Each step is resolved as of its own command, not as of now. */
export async function resolveDue(host: Host, tasks: readonly Task[]): Promise<[]> {
  await commitEffects(host, async (trx) => {
    const owed = await takePayloads<Step[]>(
      trx,
      host.service,
      tasks.map(({ workloadId }) => workloadId),
    );
    const layersAt = await readLayers(trx, owed.flat());
    const effectOf = (step: Step): Effect =>
      step.withdrawn ? withdrawal(step, step.withdrawn) : resolution(step, resolveBackends(layersAt(step)));
    return owed.map((steps) => ({
      workload: (steps[0] as Step).workload,
      decide: (status) => stepsDue(status, steps).map(effectOf),
    }));
  });
  return [];
}
