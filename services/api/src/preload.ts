import { append } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import type { Api } from './context.ts';

const PRELOADED_STREAMS = 10;

/**
 * Does before the server is ready what a first write would wait for: it loads the longest streams, and has Postgres
 * plan an append. Whatever fails here is left to the first request, which can report it.
 */
export async function preload({ db, aggregates, logger }: Api, routine: Db): Promise<void> {
  try {
    const longest = await db
      .selectFrom('snapshots')
      .select('stream')
      .groupBy('stream')
      .orderBy(({ fn }) => fn.max('version'), 'desc')
      .limit(PRELOADED_STREAMS)
      .execute();
    for (const { stream } of longest) await aggregates.load(db, stream);
    await append(routine, []);
  } catch (err) {
    logger.warn({ err }, 'Could not prepare for the first write');
  }
}
