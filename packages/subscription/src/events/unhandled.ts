import { type RawBuilder, sql } from 'kysely';

/** True for a row of `events` that the row of `consumers` has yet to handle. */
export const UNHANDLED: RawBuilder<boolean> = sql<boolean>`
  (events.effect_key is null) = (consumers.topic = 'changes')
  and events.version > coalesce((
    select version from checkpoints where consumer = consumers.name and stream = events.stream
  ), 0)`;
