import { type Event, ownerOf } from '@outfall/domain';
import { readEvents } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

const PASS_EVENTS = 5000;

const WEBHOOK_TYPES = [
  'outfall.webhook.added.v1',
  'outfall.webhook.replayed.v1',
  'outfall.webhook.removed.v1',
  'outfall.database.deleted.v1',
  'outfall.organization.deleted.v1',
];

export interface Pass {
  /** Some webhook may have got work. */
  readonly marked: boolean;
  readonly more: boolean;
}

/** Takes in the next part of the log, once however many replicas try: the cursor is locked, and commits with it. */
export function followLog(db: Db): Promise<Pass> {
  return db.transaction().execute(async (trx) => {
    const behind = await trx
      .selectFrom(['webhook_cursor', 'log_head'])
      .select(['webhook_cursor.position as after', 'log_head.position as head'])
      .whereRef('webhook_cursor.position', '<', 'log_head.position')
      .forUpdate('webhook_cursor')
      .executeTakeFirst();
    if (!behind) return { marked: false, more: false };

    const { after, head } = behind;
    const through = Math.min(head, after + PASS_EVENTS);
    const commands = await readEvents(
      trx
        .selectFrom('events')
        .where('position', '>', after)
        .where('position', '<=', through)
        .where('type', 'in', WEBHOOK_TYPES)
        .orderBy('position'),
    );
    for (const command of commands) await apply(trx, command);
    const marked = await raiseGoals(trx, after, through);
    await trx.updateTable('webhook_cursor').set({ position: through }).execute();
    return { marked, more: through < head };
  });
}

async function apply(trx: Db, event: Event): Promise<unknown> {
  const { type, data, position } = event;
  const { organizationId = null, databaseId = null } = ownerOf(event);
  const inOrganization = trx.deleteFrom('webhooks').where('organization_id', '=', organizationId);
  switch (type) {
    case 'outfall.webhook.added.v1': {
      const { id, filters, internal = false } = data.webhook;
      const scope = { organization_id: organizationId, database_id: databaseId };
      const range = { position: data.after ?? position, goal: position };
      return trx
        .insertInto('webhooks')
        .values({ id, filters: JSON.stringify(filters), internal, ...scope, ...range })
        .execute();
    }
    case 'outfall.webhook.replayed.v1':
      return trx
        .updateTable('webhooks')
        .set({ position: data.after, due_at: sql`now()`, failures: 0, failing_since: null })
        .where('id', '=', data.webhook.id)
        .execute();
    case 'outfall.webhook.removed.v1':
      return trx.deleteFrom('webhooks').where('id', '=', data.webhook.id).execute();
    case 'outfall.database.deleted.v1':
      return inOrganization.where('database_id', '=', databaseId).execute();
    case 'outfall.organization.deleted.v1':
      return inOrganization.execute();
    default:
      return undefined;
  }
}

/** A goal says only that the history is worth reading up to there. The history decides what is sent. */
async function raiseGoals(trx: Db, after: number, through: number): Promise<boolean> {
  const { numAffectedRows } = await sql`
    with touched as (
      select distinct organization_id, scope_id from events where position > ${after} and position <= ${through}
    )
    update webhooks set goal = ${through} where id in (
      select id from webhooks where organization_id is null
      union all
      select id from touched join webhooks using (organization_id)
      where database_id is null or scope_id in (database_id, organization_id)
    )
  `.execute(trx);
  return Boolean(numAffectedRows);
}
