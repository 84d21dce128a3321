import { PAGE_EVENTS, readPage } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { streamsToRetry } from './checkpoints.ts';
import { type Offer, offersOf } from './deliver.ts';
import { UNHANDLED } from './unhandled.ts';

/** Looking again at this many events costs less than a commit that moves the cursor past them. */
const CURSOR_SLACK_EVENTS = 100;

interface Pass {
  /** Where the log ended when the pass began. */
  readonly head: number;
  readonly more: boolean;
}

/** Delivers one page of what the consumer has not handled, up to the position `through`. */
export async function followLog(
  db: Db,
  consumer: string,
  deliver: (offers: readonly Offer[]) => Promise<void>,
  through = Infinity,
): Promise<Pass> {
  const { cursor, head, retries } = await db
    .selectFrom(['consumers', 'log_head'])
    .select([
      'consumers.position as cursor',
      'log_head.position as head',
      sql<boolean>`exists (select from checkpoints where consumer = name and retry_at <= now())`.as(
        'retries',
      ),
    ])
    .where('name', '=', consumer)
    .executeTakeFirstOrThrow();

  const goal = Math.min(head, through);
  let end = Math.min(goal, cursor + PAGE_EVENTS);
  if (end > cursor) {
    const { events, more } = await readPage(
      db
        .selectFrom('events')
        .where('position', '>', cursor)
        .where('position', '<=', end)
        .where(sql<boolean>`(select ${UNHANDLED} from consumers where name = ${consumer})`),
    );
    if (more) end = events.at(-1)?.position ?? end;
    await deliver(offersOf(events, true));
  }
  if (end - cursor >= CURSOR_SLACK_EVENTS || end < goal) {
    await db
      .updateTable('consumers')
      .set({ position: end })
      .where('name', '=', consumer)
      .where('position', '=', cursor)
      .execute();
  }
  if (retries) {
    const streams = await streamsToRetry(db, consumer);
    await deliver(streams.map((stream) => ({ stream, events: [], trusted: true })));
  }
  return { head, more: end < goal || retries };
}
