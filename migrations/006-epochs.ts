import { type Kysely, sql } from 'kysely';

/** Where each epoch of the log begins, and on which copy of the database it was written. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table epochs (
    epoch integer primary key,
    position bigint not null,
    copy text,
    timeline integer
  )`.execute(db);
  await sql`insert into epochs (epoch, position) select epoch, 1 from log_head`.execute(db);
}
