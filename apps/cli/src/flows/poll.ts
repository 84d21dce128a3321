import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '@outfall/client';
import { Failure } from '../failure.ts';
import { Progress } from '../terminal/progress.ts';

const MAX_PAUSE_MS = 500;
export const DEFAULT_TIMEOUT_MS = 900_000;

/** Looks until `look` has an outcome. A server that has answered once may restart meanwhile. */
export async function poll<Outcome>(
  timeoutMs: number,
  look: (progress: Progress) => Promise<Outcome | undefined>,
): Promise<Outcome> {
  const deadline = performance.now() + timeoutMs;
  const progress = new Progress();
  try {
    for (let round = 0; ; round++) {
      const outcome = await look(progress).catch((error) => {
        if (round === 0 || !isOutage(error)) throw error;
        return void progress.sayOnce(`${error.detail} Trying again.`);
      });
      if (outcome !== undefined) return outcome;
      const leftMs = deadline - performance.now();
      if (leftMs <= 0) throw new Failure('Timed out. The work goes on: see "outfall status".');
      await sleep(Math.min(10 * 1.5 ** round, MAX_PAUSE_MS, leftMs));
    }
  } finally {
    progress.clear();
  }
}
