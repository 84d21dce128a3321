import { type ChangeEvent, commandStream, type Event } from '@outfall/domain';
import { type EventQuery, PAGE_EVENTS, readEvents, readStream } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import { foldKeyVersions } from './key-versions.ts';
import type { ScopeIds } from './workloads.ts';

export interface HistoryPage {
  /** Only events before this position. */
  readonly before?: number;
  readonly limit: number;
}

/** Newest first. A database's history includes the organization's changes that reached it. */
export async function readHistory(db: Db, scope: ScopeIds, { before, limit }: HistoryPage): Promise<Event[]> {
  const { organizationId, databaseId } = scope;
  const page = (query: EventQuery): Promise<Event[]> =>
    readEvents(
      (before ? query.where('position', '<', before) : query).orderBy('position', 'desc').limit(limit),
    );
  const events = db.selectFrom('events');

  if (organizationId === undefined) return page(events);
  if (databaseId === undefined) return page(events.where('organization_id', '=', organizationId));

  // Both halves stop at the same position, or a page could hold an event and miss an earlier one.
  const through = await indexKeys(db, organizationId);
  const [own, inherited] = await Promise.all([
    page(events.where('scope_id', '=', databaseId).where('position', '<=', through)),
    page(
      events
        .where('scope_id', '=', organizationId)
        .where('position', '<=', through)
        .where(
          'position',
          '>',
          sql<number>`(select min(position) from events where scope_id = ${databaseId})`,
        )
        .where(reached(databaseId)),
    ),
  ]);
  return [...own, ...inherited].sort((a, b) => b.position - a.position).slice(0, limit);
}

/** A save reached the database if it has a key that the database did not override at the time. */
function reached(databaseId: string): RawBuilder<boolean> {
  return sql<boolean>`case type
    when 'outfall.secrets.changed.v1' then exists (
      select from (
        select value ->> 'key' as key from json_array_elements(data -> 'set')
        union all select json_array_elements_text(data -> 'unset')
      ) changed
      where (
        select entry from key_versions
        where scope_id = ${databaseId} and key = changed.key and position < events.position
        order by position desc limit 1
      ) is null
    )
    else type in ('outfall.plan.changed.v1', 'outfall.rollout.requested.v1', 'outfall.organization.deleted.v1')
  end`;
}

/**
 * Folds whatever the projector has not reached yet into `key_versions`, so that a read never waits for it
 * or for Kafka. Answers with a position up to which the organization's keys are now complete.
 */
export async function indexKeys(db: Db, organizationId: string): Promise<number> {
  const stream = commandStream(organizationId);
  const { position, version } = await db
    .selectFrom('log_head')
    .select(({ selectFrom }) => [
      'position',
      selectFrom('checkpoints')
        .select('version')
        .where('consumer', '=', 'projector')
        .where('stream', '=', stream)
        .as('version'),
    ])
    .executeTakeFirstOrThrow();

  for (let after = version ?? 0; ; after += PAGE_EVENTS) {
    const events = await readStream(db, stream, after);
    await foldKeyVersions(db, events as ChangeEvent[]);
    if (events.length < PAGE_EVENTS) return position;
  }
}
