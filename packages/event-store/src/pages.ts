import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Event } from '@outfall/domain';
import type { Db, Schema } from '@outfall/migrations';
import { type SelectQueryBuilder, sql } from 'kysely';
import { COLUMNS, DATA, type EventRow, eventOf } from './read.ts';

export const PAGE_EVENTS = 1000;
/** One event can take a quarter of a megabyte, so counting them would not bound a reader's memory. */
export const PAGE_BYTES = 4 * 2 ** 20;

export interface Page<Item> {
  readonly events: Item[];
  /** It ended at one of its limits, so another may follow. */
  readonly more: boolean;
}

interface Paging {
  readonly by?: 'position' | 'version';
  readonly direction?: 'asc' | 'desc';
  readonly limit?: number;
}

/** The first events that a query finds, unparsed and with whatever else it selects. At least one, if there is one. */
export async function readRows<Selected>(
  query: SelectQueryBuilder<Schema, 'events', Selected>,
  { by = 'position', direction = 'asc', limit = PAGE_EVENTS }: Paging = {},
): Promise<Page<EventRow & Selected>> {
  const order = sql`${sql.ref(`events.${by}`)} ${sql.raw(direction)}`;
  const size = sql`pg_column_size(events.data)`;
  const bytesBefore = sql`sum(${size}) over (order by ${order} rows unbounded preceding) - ${size}`;
  const rows = (await query
    .select([...COLUMNS, sql`case when ${bytesBefore} < ${PAGE_BYTES} then ${DATA} end`.as('data')])
    .orderBy(order)
    .limit(limit)
    .execute()) as (EventRow & Selected)[];
  const events = rows.filter(({ data }) => data !== null);
  return { events, more: events.length < rows.length || rows.length === limit };
}

export async function readPage(...query: Parameters<typeof readRows<object>>): Promise<Page<Event>> {
  const { events, more } = await readRows(...query);
  return { events: events.map(eventOf), more };
}

export function readLog(db: Db, after: number): Promise<Page<Event>> {
  return readPage(db.selectFrom('events').where('position', '>', after));
}

/** By version. */
export function readStream(db: Db, stream: string, after: number, through = Infinity): Promise<Page<Event>> {
  return readPage(
    db
      .selectFrom('events')
      .where('stream', '=', stream)
      .where('version', '>', after)
      .where('version', '<=', Math.min(through, after + PAGE_EVENTS)),
    { by: 'version' },
  );
}

/** Asks for each page before it hands over the one before, so that Postgres reads while the caller works. */
export async function* readAhead<Item extends Pick<Event, 'position'>>(
  after: number,
  read: (after: number) => Promise<Page<Item>>,
): AsyncGenerator<Item[]> {
  for (let next: Promise<Page<Item>> | undefined = read(after); next;) {
    const { events, more }: Page<Item> = await next;
    const last = events.at(-1);
    next = more && last ? read(last.position) : undefined;
    // A caller that stops early never awaits it.
    next?.catch(() => {});
    await nextTurn();
    if (last) yield events;
  }
}
