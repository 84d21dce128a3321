import { EVENT_SOURCE, type Event } from '@outfall/domain';
import type { Db, Schema } from '@outfall/migrations';
import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { eventId } from './chain.ts';

/** Time and data come as text: an export needs nothing else, and a `Date` would only be turned back into it. */
export const COLUMNS = [
  'events.position',
  'events.version',
  'events.epoch',
  'events.stream',
  'events.type',
  'events.subject',
  'events.actor',
  'events.hash',
  sql<string>`to_char(events.time at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`.as('time'),
] as const;
export const DATA: RawBuilder<string> = sql<string>`events.data::text`;

export type EventQuery = SelectQueryBuilder<Schema, 'events', object>;

export interface EventRow
  extends Pick<Event, 'position' | 'time' | 'epoch' | 'stream' | 'subject' | 'actor' | 'hash'> {
  readonly version: number;
  readonly type: string;
  /** As JSON. */
  readonly data: string;
}

/** The events that a query on the `events` table finds, as CloudEvents. For a few; many are read in pages. */
export async function readEvents(query: EventQuery): Promise<Event[]> {
  return (await query.select([...COLUMNS, DATA.as('data')]).execute()).map(eventOf);
}

export function eventOf(row: EventRow): Event {
  return cloudEvent(row, JSON.parse(row.data));
}

/** The JSON of `eventOf(row)` with further attributes, made without parsing the data. */
export function eventJson(row: EventRow, extensions?: object): string {
  return jsonWithData(Object.assign(cloudEvent(row), extensions), row.data);
}

export function jsonWithData(fields: object, dataJson: string): string {
  return `${JSON.stringify(fields).slice(0, -1)},"data":${dataJson}}`;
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
