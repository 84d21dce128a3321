import { EVENT_SOURCE, type Event } from '@outfall/domain';
import type { Db, Schema } from '@outfall/migrations';
import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';

/** How many events one query reads. */
export const PAGE_EVENTS = 1000;

const COLUMNS = [
  'events.position',
  'events.version',
  'events.time',
  'events.epoch',
  'events.stream',
  'events.type',
  'events.subject',
  'events.actor',
  'events.hash',
  'events.data',
] as const;

export type EventQuery = SelectQueryBuilder<Schema, 'events', object>;

/** The events that a query on the `events` table finds, as CloudEvents. */
export async function readEvents(query: EventQuery): Promise<Event[]> {
  const rows = await query.select(COLUMNS).execute();
  return rows.map(
    (row) =>
      ({
        specversion: '1.0',
        id: eventId(row.hash),
        source: EVENT_SOURCE,
        type: row.type,
        subject: row.subject,
        time: row.time.toISOString(),
        datacontenttype: 'application/json',
        position: row.position,
        epoch: row.epoch,
        stream: row.stream,
        streamversion: row.version,
        actor: row.actor,
        hash: row.hash,
        data: row.data,
      }) as Event,
  );
}

/** Taken from the hash, so that an event which reuses a position after a restore has another id. */
export function eventId(hash: string): string {
  return hash.slice(0, 32);
}

/** One page of the whole log. */
export function readLog(db: Db, after: number): Promise<Event[]> {
  return readEvents(
    db.selectFrom('events').where('position', '>', after).orderBy('position').limit(PAGE_EVENTS),
  );
}

/** One page of a stream, by version. */
export function readStream(db: Db, stream: string, after: number, through = Infinity): Promise<Event[]> {
  return readEvents(
    db
      .selectFrom('events')
      .where('stream', '=', stream)
      .where('version', '>', after)
      .where('version', '<=', Math.min(through, after + PAGE_EVENTS))
      .orderBy('version'),
  );
}

export function readHead(db: Db): Promise<{ position: number; epoch: number }> {
  return db.selectFrom('log_head').select(['position', 'epoch']).executeTakeFirstOrThrow();
}

/**
 * The position of a scope's first or last event. Said with `min` or `max`, the planner may walk the whole log
 * to find it; a range that is also the order leaves it only the index.
 */
export function edgeOf(
  id: string,
  direction: 'asc' | 'desc',
  column: 'scope_id' | 'organization_id' = 'scope_id',
): RawBuilder<number> {
  const [lead, order] = [sql.ref(column), sql.raw(direction)];
  return sql<number>`(
    select position from events where ${lead} >= ${id} and ${lead} <= ${id}
    order by ${lead} ${order}, position ${order} limit 1)`;
}
