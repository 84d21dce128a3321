import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

export interface DeliveryState {
  readonly state: 'current' | 'sending' | 'failing';
  readonly delivered?: number;
  readonly failure?: { position: number; error: string; attempts: number; since: string; retryAt: string };
}

export async function streamsWithWebhooks(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom('events')
    .select('stream')
    .distinct()
    .where('type', '=', sql.lit('outfall.webhook.added.v1'))
    .execute();
  return rows.map(({ stream }) => stream);
}

/** Asks the log, not the notifier, whether events wait, so a notifier that is down leaves nobody looking current. */
export async function withDeliveryState<Webhook extends { readonly id: string }>(
  db: Db,
  webhooks: readonly Webhook[],
): Promise<(Webhook & DeliveryState)[]> {
  const rows = await db
    .selectFrom(['webhooks', 'webhook_cursor'])
    .select(['id', 'delivered', 'failures', 'failing_since', 'failed_position', 'error', 'due_at'])
    .select(
      sql<boolean>`webhooks.position < goal or exists (
        select from events
        where events.position > webhook_cursor.position
          and (webhooks.organization_id is null or events.organization_id = webhooks.organization_id)
          and (database_id is null or scope_id in (database_id, webhooks.organization_id))
      )`.as('behind'),
    )
    .where(sql<boolean>`id = any (${webhooks.map(({ id }) => id)}::text[])`)
    .execute();

  const states = new Map<string, DeliveryState>();
  for (const { id, behind, failures, failing_since, failed_position, error, due_at, ...row } of rows) {
    const delivered = row.delivered ?? undefined;
    const failure = failing_since && {
      position: failed_position ?? 0,
      error: error ?? '',
      attempts: failures,
      since: failing_since.toISOString(),
      retryAt: due_at.toISOString(),
    };
    states.set(
      id,
      failure
        ? { state: 'failing', delivered, failure }
        : { state: behind ? 'sending' : 'current', delivered },
    );
  }
  return webhooks.map((webhook) => ({ ...webhook, ...(states.get(webhook.id) ?? { state: 'sending' }) }));
}
