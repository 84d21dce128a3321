import type { EffectEvent } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { readStatuses } from '@outfall/projections';
import type { Host, Loop } from '@outfall/service-host';
import { markTasks, type StreamRun, startWork } from '@outfall/subscription';

// A worker that was overtaken can publish a revision after its clean-up, and die before it has said so. Nothing
// else would find those credentials, so each deletion and each erasure is cleaned up once more.

/** It has a queue of its own, where the first clean-up's task cannot merge with it. */
const QUEUE = 'second-clean-up';
/** Far longer than a worker takes from reading a value to publishing it, even when its statements time out. */
const DELAY_MS = 5 * 60_000;

export async function scheduleSecondCleanUps(trx: Db, runs: readonly StreamRun[]): Promise<void> {
  const erasing = runs.flatMap(({ events }) => events as EffectEvent[]).filter(erases);
  const marks = new Map(
    erasing.map(({ data: { workload } }) => [workload.id, { workload, quietMs: DELAY_MS }]),
  );
  await markTasks(trx, QUEUE, [...marks.values()]);
}

/** Hands each workload that has fallen due to the restart worker, which prunes or removes it as it did before. */
export function startSecondCleanUps(host: Host, work: Pick<Loop, 'wake'>): Loop {
  return startWork({ ...host, service: QUEUE }, async (tasks) => {
    const ids = tasks.map(({ workloadId }) => workloadId);
    const marks = [...(await readStatuses(host.db, ids)).values()].map(({ workload }) => ({ workload }));
    await markTasks(host.db, host.service, marks);
    work.wake();
    return [];
  });
}

function erases({ data }: EffectEvent): boolean {
  return 'scrub' in data || ('state' in data && data.state === 'deleted');
}
