import type { Api } from './context.ts';

const PRELOADED_STREAMS = 10;

/**
 * Loads the longest streams before the server is ready. They are the likeliest to be asked for first, and the
 * slowest to load. Whatever fails here is left to the first request, which can report it.
 */
export async function preloadAggregates({ db, aggregates, logger }: Api): Promise<void> {
  try {
    const longest = await db
      .selectFrom('snapshots')
      .select('stream')
      .groupBy('stream')
      .orderBy(({ fn }) => fn.max('version'), 'desc')
      .limit(PRELOADED_STREAMS)
      .execute();
    for (const { stream } of longest) await aggregates.load(db, stream);
  } catch (err) {
    logger.warn({ err }, 'Could not load the longest streams ahead');
  }
}
