import { type EpochAt, FIRST_EPOCH } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/** Names the notice that stands from an epoch that a server began by itself until `outfall recover`. */
export const RECOVERY_NOTICE = 'recovery';

/** Which copy of the database this is. A backup carries the old one along, so a restore shows as a difference. */
export interface Lineage {
  readonly copy: string;
  /** Postgres starts one when a standby is promoted, or a backup is recovered to a point in time. */
  readonly timeline: number;
}

/** The present epoch, and where it was written. Nowhere until a server has run; nothing while a restore does. */
export function readLineage(db: Db): Promise<{ copy: string | null; timeline: number | null } | undefined> {
  return db.selectFrom('epochs').select(['copy', 'timeline']).orderBy('epoch', 'desc').executeTakeFirst();
}

export async function claimLineage(db: Db, lineage: Lineage): Promise<void> {
  await db.updateTable('epochs').set(lineage).where('copy', 'is', null).execute();
}

export async function readEpochs(db: Db): Promise<EpochAt> {
  const epochs = await db.selectFrom('epochs').select(['epoch', 'position']).orderBy('epoch').execute();
  return (position) => epochs.findLast((first) => first.position <= position)?.epoch ?? FIRST_EPOCH;
}

/**
 * Call it with the log locked. A backup knows nothing of the epochs begun after it, so the number comes from the
 * clock: the seconds since 2026. `seen`, the highest known from elsewhere, covers a clock that has gone back.
 */
export async function beginEpoch(trx: Db, lineage: Lineage, seen: number): Promise<number> {
  const clock = sql<number>`extract(epoch from clock_timestamp() - timestamptz '2026-01-01 00:00Z')`;
  const { epoch, position } = await trx
    .updateTable('log_head')
    .set({ epoch: sql`greatest(epoch + 1, ${seen + 1}::integer, ceil(${clock})::integer)` })
    .returning(['epoch', 'position'])
    .executeTakeFirstOrThrow();
  await trx
    .insertInto('epochs')
    .values({ epoch, position: position + 1, ...lineage })
    .execute();
  // Once its second has passed, no later recovery can take the same number.
  await sql`select pg_sleep(least(1, ${epoch}::integer - ${clock}))`.execute(trx);
  return epoch;
}
