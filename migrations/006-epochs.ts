import { type Kysely, sql } from 'kysely';

/** Where each epoch of the log begins, on which copy of the database, and how often an embedded one has started. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table epochs (
    epoch integer primary key,
    position bigint not null,
    copy text,
    timeline integer,
    starts integer not null default 0
  )`.execute(db);
  await sql`insert into epochs (epoch, position) select epoch, 1 from log_head`.execute(db);
}
