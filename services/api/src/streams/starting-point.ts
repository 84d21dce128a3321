import { type ConsumerCheckpoint, Refusal } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { readHistory, type ScopeIds } from '@outfall/projections';

/** Where a stream begins for a reader that has come to `from`, or with nothing, for one that starts now. */
export async function startingPoint(
  db: Db,
  scope: ScopeIds,
  head: ConsumerCheckpoint,
  from: ConsumerCheckpoint | undefined,
): Promise<ConsumerCheckpoint> {
  const { epoch } = head;
  if (!from) {
    // Its scope's own last event, since the log's would tell a tenant how busy the others are.
    const { events } = await readHistory(db, scope, { before: head.position + 1, limit: 1 });
    return { position: events[0]?.position ?? 0, epoch };
  }
  if (from.epoch !== epoch) return { position: from.epoch < epoch ? await lastSurvivor(db, from) : 0, epoch };
  if (from.position <= head.position) return from;
  throw new Refusal(
    'conflict',
    `The log has not reached position ${from.position}. If it was restored from a backup, the operator has yet to run "outfall recover".`,
  );
}

/** The last event that the reader has seen and the restored log still holds. */
async function lastSurvivor(db: Db, { position, epoch }: ConsumerCheckpoint): Promise<number> {
  const row = await db
    .selectFrom('events')
    .select('position')
    .where('position', '<=', position)
    .where('epoch', '<=', epoch)
    .orderBy('position', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row?.position ?? 0;
}
