import { type RawBuilder, sql } from 'kysely';

/**
 * For `column = anyOf(keys)`. It hides from the planner how many keys there are, which keeps it to the index:
 * told of a hundred, it would read ten thousand rows instead, in every round.
 */
export function anyOf(keys: readonly string[]): RawBuilder<string> {
  return sql<string>`any ((select ${keys}::text[])::text[])`;
}
