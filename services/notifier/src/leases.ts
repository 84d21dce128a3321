import type { WebhookFilters } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';

/** A killed replica's webhooks wait this long. A living one renews its leases, however slow a receiver is. */
const LEASE_MS = 4000;
export const RENEW_MS = LEASE_MS / 4;

/** A webhook that one sender holds. Each write names the position that it expects, and so gives way to a replay. */
export interface Lease {
  readonly id: string;
  readonly sender: string;
  readonly organizationId?: string;
  readonly databaseId?: string;
  readonly filters: WebhookFilters;
  readonly internal: boolean;
  /** Everything up to here has been accepted, or is not for this webhook. */
  readonly position: number;
  readonly failures: number;
}

export async function hasBacklog(db: Db): Promise<boolean> {
  const { rows } = await sql`select from webhooks where position < goal limit 1`.execute(db);
  return rows.length > 0;
}

/** Leases the webhooks that have waited longest, from among the failing or from among the others. */
export async function claim(db: Db, failing: boolean, limit: number): Promise<Lease[]> {
  if (limit <= 0) return [];
  const { rows } = await sql<{ lease: Lease }>`
    update webhooks set sender = gen_random_uuid(), leased_until = ${fromNow(LEASE_MS)}
    where id = any (array(
      select id from webhooks
      where position < goal and due_at <= now() and (failures > 0) = ${failing}
        and (leased_until is null or leased_until < now())
      order by due_at limit ${limit} for update skip locked
    ))
    returning json_strip_nulls(json_build_object(
      'id', id, 'sender', sender, 'organizationId', organization_id, 'databaseId', database_id,
      'filters', filters, 'internal', internal, 'position', position, 'failures', failures
    )) as lease
  `.execute(db);
  return rows.map(({ lease }) => lease);
}

/** It skips locked rows, and so cannot deadlock with the raising of goals. The next renewal has them. */
export async function renew(db: Db, leases: readonly Lease[]): Promise<void> {
  if (leases.length === 0) return;
  await sql`
    update webhooks set leased_until = ${fromNow(LEASE_MS)}
    where id = any (array(
      select id from webhooks
      where id = any (${leases.map(({ id }) => id)}::text[])
        and sender = any (${leases.map(({ sender }) => sender)}::text[])
      for update skip locked
    ))
  `.execute(db);
}

/** Moves on to `position`, and renews the lease. Nothing if the sender must stop. */
export async function advance(
  db: Db,
  lease: Lease,
  position: number,
  delivered?: number,
): Promise<Lease | undefined> {
  const recovered = delivered === undefined ? {} : { delivered, failures: 0, failing_since: null };
  const row = await db
    .updateTable('webhooks')
    .set({ position, leased_until: fromNow(LEASE_MS), ...recovered })
    .where(held(lease))
    // Erasure commits with the command, so this sees a removal before the notifier's own pass does.
    .where(sql<boolean>`exists (select from secret_values where scope_id = ${lease.id})`)
    .returning(['position', 'failures'])
    .executeTakeFirst();
  return row && { ...lease, ...row };
}

export async function putOff(
  db: Db,
  lease: Lease,
  failed: { position: number; error: string; retryMs: number },
): Promise<void> {
  await db
    .updateTable('webhooks')
    .set({
      failures: lease.failures + 1,
      failing_since: sql`coalesce(failing_since, now())`,
      failed_position: failed.position,
      error: failed.error,
      due_at: fromNow(failed.retryMs),
    })
    .where(held(lease))
    .execute();
}

/** It goes to the back of the queue, and waits at least `restMs`. */
export async function release(db: Db, { id, sender }: Lease, restMs: number): Promise<void> {
  await db
    .updateTable('webhooks')
    .set({ sender: null, leased_until: null, due_at: sql`greatest(due_at, ${fromNow(restMs)})` })
    .where('id', '=', id)
    .where('sender', '=', sender)
    .execute();
}

export async function countFailing(db: Db): Promise<number> {
  const { count } = await db
    .selectFrom('webhooks')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('failures', '>', 0)
    .executeTakeFirstOrThrow();
  return count;
}

function held({ id, sender, position }: Lease): RawBuilder<boolean> {
  return sql<boolean>`id = ${id} and sender = ${sender} and position = ${position}`;
}

function fromNow(ms: number): RawBuilder<Date> {
  return sql<Date>`now() + ${ms}::integer * interval '1 ms'`;
}
