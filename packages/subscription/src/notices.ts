import type { Db } from '@outfall/migrations';
import { type Host, type Loop, startLoop } from '@outfall/service-host';
import { sql } from 'kysely';

const CHECK_MS = 1000;
const LIFETIME_MS = 10_000;

/** Shows a service's trouble in `outfall status`, which another process may answer. It lapses with the service. */
export function startNotices({ db, service, logger }: Host, current: () => string | undefined): Loop {
  let shown: string | undefined = '';
  return startLoop('notices', logger, async () => {
    const message = current();
    if (message !== undefined) {
      if (message !== shown) logger.warn(message);
      const notice = { message, expires_at: sql<Date>`now() + ${LIFETIME_MS}::integer * interval '1 ms'` };
      await db
        .insertInto('notices')
        .values({ service, ...notice })
        .onConflict((conflict) => conflict.column('service').doUpdateSet(notice))
        .execute();
    } else if (shown !== undefined) {
      await db.deleteFrom('notices').where('service', '=', service).execute();
    }
    shown = message;
    return CHECK_MS;
  });
}

export function readNotices(db: Db): Promise<{ service: string; message: string }[]> {
  return db
    .selectFrom('notices')
    .select(['service', 'message'])
    .where('expires_at', '>', sql<Date>`now()`)
    .orderBy('service')
    .execute();
}
