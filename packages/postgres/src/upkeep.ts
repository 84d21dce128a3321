import { type Kysely, sql } from 'kysely';

const CHECKPOINT_BYTES = 32 * 1024 * 1024;

/**
 * What a server's autovacuum and checkpointer do. The embedded database has neither, so its plans
 * would go stale, and its write-ahead log and its recovery after a crash would grow without end.
 */
export async function upkeep<Schema>(db: Kysely<Schema>): Promise<void> {
  await sql`select pg_stat_force_next_flush()`.execute(db);
  const stale = await sql<{ schema: string; name: string }>`
    select schemaname as schema, relname as name from pg_stat_user_tables
    where greatest(n_mod_since_analyze, n_dead_tup) > 1000 + n_live_tup / 10
  `.execute(db);
  for (const { schema, name } of stale.rows) await sql`vacuum (analyze) ${sql.id(schema, name)}`.execute(db);

  const due = await sql`
    select from pg_control_checkpoint() where pg_current_wal_lsn() - redo_lsn > ${CHECKPOINT_BYTES}
  `.execute(db);
  if (due.rows.length > 0) await sql`checkpoint`.execute(db);
}
