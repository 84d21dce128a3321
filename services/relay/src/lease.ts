import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

export const LEASE_MS = 6000;

/**
 * Makes `leader` the one relay that publishes, or keeps it so, and answers with the position to go on from.
 * Two leaders would only repeat messages, which every consumer drops.
 */
export async function lead(db: Db, leader: string, published?: number): Promise<number | undefined> {
  const row = await db
    .updateTable('consumers')
    .set({
      leader,
      enabled: true,
      led_until: sql`now() + ${LEASE_MS}::integer * interval '1 ms'`,
      // A republish moves it back and ends the lease, so only an unbroken lease may move it on.
      position: sql`case when leader = ${leader} then coalesce(${published}, position) else position end`,
    })
    .where('name', '=', 'relay')
    .where(sql<boolean>`(leader is null or leader = ${leader} or led_until < now())`)
    .returning('position')
    .executeTakeFirst();
  return row?.position;
}

export async function resign(db: Db, leader: string, published?: number): Promise<void> {
  await db
    .updateTable('consumers')
    .set({ leader: null, position: published })
    .where('leader', '=', leader)
    .execute();
}

/** Without Kafka there is nothing to publish, and nobody should wait for it. The position is kept. */
export async function disable(db: Db): Promise<void> {
  await db.updateTable('consumers').set({ enabled: false }).where('name', '=', 'relay').execute();
}
