import type { Logger } from 'pino';

const MAX_BACKOFF_MS = 5000;

export interface Loop {
  /** Runs the step again within `delayMs`, also if it is running now. */
  wake(delayMs?: number): void;
  /** Lets a running step finish. */
  stop(): Promise<void>;
}

/** Doubles from 100 ms. The ceiling keeps the wait after an outage short. */
export function backoffMs(failures: number, maxMs = MAX_BACKOFF_MS): number {
  return Math.min(100 * 2 ** (failures - 1), maxMs);
}

/**
 * Runs `step` again and again, never twice at once. The step answers with how long to sleep. When it throws,
 * it is tried again for ever, so an outage is waited out and nothing is skipped.
 */
export function startLoop(name: string, logger: Logger, step: () => Promise<number>): Loop {
  let stopped = false;
  let failures = 0;
  let dueAt = 0;
  let timer: NodeJS.Timeout | undefined;
  let running: Promise<void> | undefined;

  function schedule(): void {
    clearTimeout(timer);
    if (stopped || running) return;
    const delayMs = dueAt - performance.now();
    if (delayMs > 0) timer = setTimeout(schedule, delayMs);
    else running = run();
  }

  async function run(): Promise<void> {
    dueAt = Infinity;
    // Lets the wakes of this turn merge into one run, and other work go on between two runs.
    await new Promise(setImmediate);
    try {
      const sleepMs = await step();
      if (failures > 0) logger.info({ loop: name }, 'Working again');
      failures = 0;
      dueAt = Math.min(dueAt, performance.now() + sleepMs);
    } catch (err) {
      failures += 1;
      logger[failures === 1 || failures % 60 === 0 ? 'warn' : 'debug'](
        { err, loop: name },
        'Failed; trying again',
      );
      dueAt = performance.now() + backoffMs(failures);
    }
    running = undefined;
    schedule();
  }

  schedule();
  return {
    wake(delayMs = 0): void {
      const at = performance.now() + delayMs;
      if (failures > 0 || at >= dueAt) return;
      dueAt = at;
      schedule();
    },
    async stop(): Promise<void> {
      stopped = true;
      clearTimeout(timer);
      await running;
    },
  };
}
