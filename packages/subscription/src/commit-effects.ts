import { LOG_CHANNEL } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type Decision, recordEffects, type Statuses } from '@outfall/projections';
import type { Host } from '@outfall/service-host';

/** Records a worker's decisions in one transaction with whatever `prepare` writes, then wakes the log's readers. */
export async function commitEffects(
  { db, postgres, service }: Host,
  prepare: (trx: Db) => readonly Decision[] | Promise<readonly Decision[]>,
): Promise<Statuses> {
  const statuses = await db
    .transaction()
    .execute(async (trx) => recordEffects(trx, service, await prepare(trx)));
  if (statuses.size > 0) postgres.notify(LOG_CHANNEL);
  return statuses;
}
