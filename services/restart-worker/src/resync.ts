import { isDeepStrictEqual } from 'node:util';
import type { EpochAt, WorkloadStatus } from '@outfall/domain';
import { readEpochs } from '@outfall/event-store';
import { pageStatuses, readStatuses } from '@outfall/projections';
import { intentOf, type Runtime } from '@outfall/runtime';
import { createPace, type Host, type Loop, startLoop } from '@outfall/service-host';
import { markTasks } from '@outfall/subscription';

const PAGE_WORKLOADS = 200;
const BETWEEN_PAGES_MS = 250;
const BETWEEN_PASSES_MS = 60_000;

/**
 * Marks the workloads that the runtime reports as `changed`. Between reports it walks through all of them,
 * a page at a time, for whatever went unreported.
 */
export function startResync(
  { db, service, logger }: Host,
  runtime: Runtime,
  changed: Set<string>,
  work: Loop,
): Loop {
  let after = '';
  let nextPageAt = 0;

  async function mark(statuses: Iterable<WorkloadStatus>): Promise<void> {
    const marks = [...statuses].map(({ workload }) => ({ workload }));
    await markTasks(db, service, marks);
    if (marks.length > 0) work.wake();
  }

  return startLoop('resync', logger, async () => {
    if (changed.size > 0) {
      const ids = [...changed];
      changed.clear();
      await mark((await readStatuses(db, ids)).values());
    }
    if (performance.now() >= nextPageAt) {
      const page = await pageStatuses(db, after, PAGE_WORKLOADS);
      const epochAt = await readEpochs(db);
      const pace = createPace();
      // One that cannot be observed gets a task, which shows the error, and holds up no other.
      const astray = await Promise.all(
        page.map((status) => pace(() => isAstray(runtime, status, epochAt)).catch(() => true)),
      );
      await mark(page.filter((_, index) => astray[index]));
      after = page[PAGE_WORKLOADS - 1]?.workload.id ?? '';
      nextPageAt = performance.now() + (after === '' ? BETWEEN_PASSES_MS : BETWEEN_PAGES_MS);
    }
    return nextPageAt - performance.now();
  });
}

async function isAstray(
  runtime: Runtime,
  { workload, attempt }: WorkloadStatus,
  epochAt: EpochAt,
): Promise<boolean> {
  if (!attempt || (attempt.action === 'removal' && attempt.outcome === 'completed')) return false;
  const { intent, phase } = await runtime.observe(workload);
  return (
    !isDeepStrictEqual(intent, intentOf(attempt, epochAt)) ||
    (phase === 'done') !== (attempt.outcome === 'completed')
  );
}
