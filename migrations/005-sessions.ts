import { type Kysely, sql } from 'kysely';

/** The console's sessions and one-time links. The log does not hold them, so a rebuild leaves this table alone. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table sessions (
    id text collate "C" primary key,
    sealed bytea not null,
    expires_at timestamptz not null
  )`.execute(db);
}
