import { backoffMs, createPace, type Host, messageOf, serviceCounter } from '@outfall/service-host';
import pLimit from 'p-limit';
import { isolate } from '../isolate.ts';
import { type Deferral, LEASE_MS, renewTasks, settleTasks, type Task } from './leases.ts';

const CONCURRENT_TASKS = 16;

/** Answers with the tasks to come back to. The others are done. */
export type Work = (tasks: readonly Task[]) => Promise<readonly Deferral[]>;

function failure(task: Task, error: unknown): Deferral {
  return { task, afterMs: backoffMs(task.failures + 1), note: messageOf(error), failed: true };
}

/** Does leased tasks together, keeps their leases meanwhile, and settles each by its own result. */
export function createRound(host: Host, work: Work): (tasks: readonly Task[]) => Promise<void> {
  const { db, service: worker, logger } = host;
  const failures = serviceCounter(
    host,
    'outfall_task_failures_total',
    'Tasks that failed and will be tried again.',
  );

  return async (tasks) => {
    const deferrals: Deferral[] = [];
    let renewing: Promise<void> | undefined;
    const renewal = setInterval(() => {
      renewing ??= renewTasks(db, worker, tasks)
        .catch((err) => logger.debug({ err }, 'A lease will lapse'))
        .finally(() => {
          renewing = undefined;
        });
    }, LEASE_MS / 3);
    await isolate(
      tasks,
      async (some) => void deferrals.push(...(await work(some))),
      async (task, error) => void deferrals.push(failure(task, error)),
    ).finally(() => clearInterval(renewal));
    // A renewal that landed after the settling would undo a deferral.
    await renewing;

    for (const { task, note } of deferrals.filter(({ failed }) => failed)) {
      failures.inc();
      logger[task.failures === 0 ? 'warn' : 'debug'](
        { workload: task.workloadId, cause: note },
        'A task failed',
      );
    }
    await settleTasks(db, worker, tasks, deferrals);
  };
}

/**
 * Does the slow part of each task side by side. A task that fails is added to `deferrals`, and has no result.
 */
export async function eachTask<Item extends { readonly task: Task }, Result>(
  items: readonly Item[],
  deferrals: Deferral[],
  run: (item: Item) => Promise<Result | undefined>,
): Promise<Result[]> {
  // A task may need no I/O at all, and a round of those must not hold the process.
  const pace = createPace();
  const results = await pLimit(CONCURRENT_TASKS).map(items, (item) =>
    pace(() => run(item)).catch((error) => void deferrals.push(failure(item.task, error))),
  );
  return results.filter((result) => result !== undefined);
}
