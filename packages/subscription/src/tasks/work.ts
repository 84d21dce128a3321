import { type Host, type Loop, startLoop } from '@outfall/service-host';
import { claimTasks, msUntilDue } from './leases.ts';
import { createRound, type Work } from './round.ts';

/** Few enough that a round's append holds the log's lock for milliseconds. */
const ROUND_TASKS = 100;
const CONCURRENT_ROUNDS = 2;
/** Only for tasks that another process has marked. */
const POLL_MS = 3000;
/** Tasks that fall due one after another share a round, which costs far more than a task does. */
const MIN_WAIT_MS = 400;

/**
 * Drains the service's tasks in small rounds, organization by organization. An organization is in one round at a
 * time, so a fan-out leaves the other round free for whoever arrives meanwhile.
 */
export function startWork(host: Host, work: Work): Loop {
  const { db, service: worker, logger } = host;
  const runRound = createRound(host, work);
  const rounds = new Map<Promise<void>, readonly string[]>();
  let after = '';

  const loop = startLoop('work', logger, async () => {
    if (rounds.size === CONCURRENT_ROUNDS) return POLL_MS;
    const busy = [...rounds.values()].flat();
    const tasks = await claimTasks(db, worker, { after, busy }, ROUND_TASKS);
    const organizations = [...new Set(tasks.map(({ organizationId }) => organizationId))].sort();
    // Only a round that is full of organizations has left some out. The next starts after them.
    const wasPartway = after !== '';
    after = organizations[ROUND_TASKS - 1] ?? '';

    if (tasks.length > 0) {
      const round = runRound(tasks)
        .catch((err) => logger.warn({ err }, 'A round was cut short; its tasks will be taken again'))
        .finally(() => {
          rounds.delete(round);
          loop.wake();
        });
      rounds.set(round, organizations);
    }
    if (wasPartway || after !== '') return 0;
    // The end of a round wakes this loop.
    if (rounds.size > 0) return POLL_MS;
    const waitMs = await msUntilDue(db, worker);
    return Math.min(waitMs > 0 ? Math.max(waitMs, MIN_WAIT_MS) : 1, POLL_MS);
  });

  return {
    wake: loop.wake,
    async stop(): Promise<void> {
      await loop.stop();
      await Promise.all(rounds.keys());
    },
  };
}
