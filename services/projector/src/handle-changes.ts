import { addStep, type ChangeEvent, isUrgent, type Step, stepsFor } from '@outfall/domain';
import { type Aggregates, applyEvent } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { foldKeyVersions, foldRolloutControls } from '@outfall/projections';
import { lockPayloads, type Mark, markTasks, type StreamRun } from '@outfall/subscription';
import { sql } from 'kysely';
import { Burst } from './burst.ts';

/** Postgres ends a transaction that stays silent, and other work in this process waits for a pause too. */
const STEPS_PER_STATEMENT = 20_000;
const MARKS_PER_STATEMENT = 2000;

interface Projector {
  readonly worker: string;
  readonly aggregates: Aggregates;
  readonly debounceMs: number;
}

/** Indexes the keys, and notes what each workload is owed. Answers with how soon the first of that is due. */
export async function handleChanges(
  trx: Db,
  projector: Projector,
  runs: readonly StreamRun[],
): Promise<number> {
  const bursts = await collectBursts(trx, projector.aggregates, runs);
  const events = runs.flatMap((run) => run.events as ChangeEvent[]);
  await foldKeyVersions(trx, events);
  await foldRolloutControls(trx, events);

  // Sorted, since tasks are locked in the order of their ids.
  const ids = [...bursts.keys()].sort();
  let dueInMs = Infinity;
  for (let start = 0; start < ids.length; start += MARKS_PER_STATEMENT) {
    const some = ids.slice(start, start + MARKS_PER_STATEMENT);
    const owed = await lockPayloads<Step[]>(trx, projector.worker, some);
    const marks = some.map((id) => {
      const steps = (bursts.get(id) as Burst).steps().reduce(addStep, owed.get(id) ?? []);
      return markFor(steps, projector.debounceMs);
    });
    await markTasks(trx, projector.worker, marks);
    dueInMs = Math.min(dueInMs, ...marks.map(({ quietMs }) => quietMs));
  }
  return dueInMs;
}

function markFor(steps: readonly Step[], debounceMs: number): Mark & { quietMs: number } {
  const { workload, causes } = steps[0] as Step;
  return { workload, cause: causes[0], payload: steps, quietMs: steps.some(isUrgent) ? 0 : debounceMs };
}

async function collectBursts(
  trx: Db,
  aggregates: Aggregates,
  runs: readonly StreamRun[],
): Promise<Map<string, Burst>> {
  const bursts = new Map<string, Burst>();
  let stepsInSilence = 0;
  for (const { after, events } of runs) {
    const cached = aggregates.cached(after.stream);
    let aggregate =
      cached?.head.hash === after.hash ? cached : await aggregates.load(trx, after.stream, after.version);
    for (const event of events as ChangeEvent[]) {
      const { organization } = aggregate.state;
      for (const step of organization ? stepsFor(organization, event) : []) {
        const burst = bursts.get(step.workload.id);
        if (burst) burst.add(step);
        else bursts.set(step.workload.id, new Burst(step));
        stepsInSilence += 1;
      }
      aggregate = applyEvent(aggregate, event);
      if (stepsInSilence < STEPS_PER_STATEMENT) continue;
      await sql`select`.execute(trx);
      stepsInSilence = 0;
    }
    await aggregates.keep(trx, after.stream, aggregate);
  }
  return bursts;
}
