import type { Db } from '@outfall/migrations';

/** Holds every other append off until `work` has committed, so no head that it reads can move before it appends. */
export function withLogLocked<T>(db: Db, work: (trx: Db) => Promise<T>): Promise<T> {
  return db.transaction().execute(async (trx) => {
    await trx.selectFrom('log_head').select('position').forUpdate().execute();
    return work(trx);
  });
}
