import type { WorkloadStatus } from '@outfall/domain';
import { positionAt } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';

/** Far longer than a worker takes from reading a value to publishing it, even when its statements time out. */
const DELAY_MS = 5 * 60_000;
/** How far back a process begins, in case the one before it did not get to them. */
const CATCH_UP_MS = 60 * 60_000;

export interface CleanUpPass {
  /** The last command that this pass covers, and that the next one starts after. */
  readonly until: number;
  covers(status: WorkloadStatus): boolean;
}

/**
 * A worker that was overtaken can publish a revision after its clean-up, and die before it has said so. Nothing
 * else would find those credentials, so each deletion and each erasure is cleaned up once more, some minutes later.
 */
export async function nextCleanUpPass(db: Db, now: number, previous?: CleanUpPass): Promise<CleanUpPass> {
  const after = previous?.until ?? (await positionAt(db, new Date(now - CATCH_UP_MS)));
  const until = await positionAt(db, new Date(now - DELAY_MS));
  return {
    until,
    covers({ target, scrubbed = 0 }): boolean {
      const erasedAt = target?.state === 'deleted' ? target.asOf : scrubbed;
      return after < erasedAt && erasedAt <= until;
    },
  };
}
