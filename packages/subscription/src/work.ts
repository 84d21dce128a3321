import { backoffMs, type Host, type Loop, messageOf, serviceCounter, startLoop } from '@outfall/service-host';
import pLimit from 'p-limit';
import { isolate } from './isolate.ts';
import { claimTasks, type Deferral, msUntilDue, settleTasks, type Task } from './tasks.ts';

/** Small enough that a tenant who arrives during another's fan-out waits for one round at most. */
const ROUND_TASKS = 100;
const CONCURRENT_TASKS = 16;
const POLL_MS = 1000;

/** Answers with the tasks to come back to. The others are done. */
export type Work = (tasks: readonly Task[]) => Promise<readonly Deferral[]>;

export function failure(task: Task, error: unknown): Deferral {
  return { task, afterMs: backoffMs(task.failures + 1), note: messageOf(error), failed: true };
}

/** Drains the service's tasks in small rounds, organization by organization. */
export function startWork(host: Host, work: Work): Loop {
  const { db, service: worker, logger } = host;
  const failures = serviceCounter(
    host,
    'outfall_task_failures_total',
    'Tasks that failed and will be tried again.',
  );
  let turn = '';

  return startLoop('work', logger, async () => {
    let tasks = await claimTasks(db, worker, turn, ROUND_TASKS);
    if (tasks.length === 0 && turn !== '') tasks = await claimTasks(db, worker, '', ROUND_TASKS);
    // Only a round that is full of organizations has left some out. The next starts after them.
    const organizations = [...new Set(tasks.map(({ organizationId }) => organizationId))].sort();
    turn = organizations.length === ROUND_TASKS ? (organizations.at(-1) ?? '') : '';
    if (tasks.length === 0) return Math.min(Math.max(await msUntilDue(db, worker), 1), POLL_MS);

    const deferrals: Deferral[] = [];
    await isolate(
      tasks,
      async (some) => void deferrals.push(...(await work(some))),
      async (task, error) => void deferrals.push(failure(task, error)),
    );
    for (const { task, note } of deferrals.filter(({ failed }) => failed)) {
      failures.inc();
      logger[task.failures === 0 ? 'warn' : 'debug'](
        { workload: task.workloadId, cause: note },
        'A task failed',
      );
    }
    await settleTasks(db, worker, tasks, deferrals);
    return 0;
  });
}

/**
 * Does the slow part of each task side by side. A task that fails is added to `deferrals`, and has no result.
 */
export async function eachTask<Item extends { readonly task: Task }, Result>(
  items: readonly Item[],
  deferrals: Deferral[],
  run: (item: Item) => Promise<Result | undefined>,
): Promise<Result[]> {
  const results = await pLimit(CONCURRENT_TASKS).map(items, (item) =>
    run(item).catch((error) => void deferrals.push(failure(item.task, error))),
  );
  return results.filter((result) => result !== undefined);
}
