import { setImmediate as nextTurn } from 'node:timers/promises';
import { EVENT_SOURCE, type Event } from '@outfall/domain';
import type { Db, Schema } from '@outfall/migrations';
import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { eventId } from './chain.ts';

/** How many events one query reads. */
export const PAGE_EVENTS = 1000;

/** Time and data come as text: an export needs nothing else, and a `Date` would only be turned back into it. */
const COLUMNS = [
  'events.position',
  'events.version',
  'events.epoch',
  'events.stream',
  'events.type',
  'events.subject',
  'events.actor',
  'events.hash',
  sql<string>`to_char(events.time at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`.as('time'),
  sql<string>`events.data::text`.as('data'),
] as const;

export type EventQuery = SelectQueryBuilder<Schema, 'events', object>;

export interface EventRow
  extends Pick<Event, 'position' | 'time' | 'epoch' | 'stream' | 'subject' | 'actor' | 'hash'> {
  readonly version: number;
  readonly type: string;
  /** As JSON. */
  readonly data: string;
}

/** The events that a query on the `events` table finds, as CloudEvents. */
export async function readEvents(query: EventQuery): Promise<Event[]> {
  return (await readEventRows(query)).map(eventOf);
}

/** The same before they are parsed, with whatever else the query selects. */
export async function readEventRows<Selected>(
  query: SelectQueryBuilder<Schema, 'events', Selected>,
): Promise<(EventRow & Selected)[]> {
  return (await query.select(COLUMNS).execute()) as (EventRow & Selected)[];
}

export function eventOf(row: EventRow): Event {
  return cloudEvent(row, JSON.parse(row.data));
}

/** The JSON of `eventOf(row)` with further attributes, made without parsing the data. */
export function eventJson(row: EventRow, extensions?: object): string {
  return `${JSON.stringify(Object.assign(cloudEvent(row), extensions)).slice(0, -1)},"data":${row.data}}`;
}

function cloudEvent(row: EventRow, data?: unknown): Event {
  return {
    specversion: '1.0',
    id: eventId(row.hash),
    source: EVENT_SOURCE,
    type: row.type,
    subject: row.subject,
    time: row.time,
    datacontenttype: 'application/json',
    position: row.position,
    epoch: row.epoch,
    stream: row.stream,
    streamversion: row.version,
    actor: row.actor,
    hash: row.hash,
    data,
  } as Event;
}

/**
 * Yields pages until one is not full. Each is asked for before the one before it is handed over, so that Postgres
 * reads while the caller works.
 */
export async function* readAhead<Row extends Pick<Event, 'position'>>(
  after: number,
  readPage: (after: number) => Promise<Row[]>,
): AsyncGenerator<Row[]> {
  for (let next: Promise<Row[]> | undefined = readPage(after); next; ) {
    const page: Row[] = await next;
    const last = page[PAGE_EVENTS - 1];
    next = last && readPage(last.position);
    // A caller that stops early never awaits it.
    next?.catch(() => {});
    await nextTurn();
    if (page.length > 0) yield page;
  }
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

/** The hash that each of these streams ends in, unless it is empty. */
export async function readLastHashes(db: Db, streams: readonly string[]): Promise<Map<string, string>> {
  const { rows } = await sql<{ name: string; hash: string }>`
    select name, hash from unnest(${streams}::text[]) as name,
      lateral (select hash from events where stream = name order by version desc limit 1) last
  `.execute(db);
  return new Map(rows.map(({ name, hash }) => [name, hash]));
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
