import type { Kysely } from 'kysely';

/** A Postgres server or the embedded database. Callers cannot tell which. */
export interface Postgres<Schema> {
  /** Inside a transaction, use only the transaction: the embedded database has one connection. */
  readonly db: Kysely<Schema>;
  /**
   * The same database, for a fixed set of statements that run all day and go by an index whatever their parameters.
   * On a server it has connections of its own, which keep their plans.
   */
  readonly routine: Kysely<Schema>;
  /** Wakes the channel's listeners in every process. Call it after the commit. */
  notify(channel: string): void;
  /**
   * Returns the function that stops listening. Wakes are hints, which may be merged or, behind a
   * transaction pooler, lost: a listener also needs a slow poll.
   */
  listen(channel: string, wake: () => void): () => void;
  close(): Promise<void>;
}
