import { addStep, type ChangeEvent, isUrgent, type Step, stepsFor } from '@outfall/domain';
import { type Aggregates, applyEvent } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { foldKeyVersions, foldRolloutControls } from '@outfall/projections';
import { lockPayloads, type Mark, markTasks, type StreamRun } from '@outfall/subscription';

export interface Folding {
  readonly worker: string;
  readonly aggregates: Aggregates;
  readonly debounceMs: number;
}

/** Indexes the keys, and notes what each workload is owed. Answers with how soon the first of that is due. */
export async function foldChanges(trx: Db, folding: Folding, runs: readonly StreamRun[]): Promise<number> {
  const { worker, aggregates, debounceMs } = folding;
  const fresh = new Map<string, Step[]>();
  for (const run of runs) await collectSteps(trx, aggregates, run, fresh);
  const events = runs.flatMap((run) => run.events as ChangeEvent[]);
  await foldKeyVersions(trx, events);
  await foldRolloutControls(trx, events);
  if (fresh.size === 0) return Infinity;

  const owed = await lockPayloads<Step[]>(trx, worker, [...fresh.keys()]);
  const marks = [...fresh].map(([id, added]): Mark => {
    const steps = added.reduce(addStep, owed.get(id) ?? []);
    const { workload, causes } = steps[0] as Step;
    return { workload, cause: causes[0], payload: steps, quietMs: steps.some(isUrgent) ? 0 : debounceMs };
  });
  await markTasks(trx, worker, marks);
  return marks.some(({ quietMs }) => quietMs === 0) ? 0 : debounceMs;
}

async function collectSteps(
  trx: Db,
  aggregates: Aggregates,
  { after, events }: StreamRun,
  steps: Map<string, Step[]>,
): Promise<void> {
  const cached = aggregates.cached(after.stream);
  let aggregate =
    cached?.head.hash === after.hash ? cached : await aggregates.load(trx, after.stream, after.version);
  for (const event of events as ChangeEvent[]) {
    const { organization } = aggregate.state;
    for (const step of organization ? stepsFor(organization, event) : []) {
      steps.set(step.workload.id, addStep(steps.get(step.workload.id) ?? [], step));
    }
    aggregate = applyEvent(aggregate, event);
  }
  await aggregates.keep(trx, after.stream, aggregate);
}
