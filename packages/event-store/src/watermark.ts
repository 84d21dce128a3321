import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/** How far a database has got. Compared in this order, it falls only by a restore. */
export interface Watermark {
  readonly epoch: number;
  /** Of a server, within the epoch. */
  readonly starts: number;
  readonly position: number;
}

export function readWatermark(db: Db): Promise<Watermark> {
  return db
    .selectFrom('log_head')
    .innerJoin('epochs', 'epochs.epoch', 'log_head.epoch')
    .select(['log_head.epoch', 'starts', 'log_head.position'])
    .executeTakeFirstOrThrow();
}

export async function countStart(db: Db): Promise<void> {
  await db
    .updateTable('epochs')
    .set({ starts: sql`starts + 1` })
    .where('epoch', '=', db.selectFrom('log_head').select('epoch'))
    .execute();
}
