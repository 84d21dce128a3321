import { type Kysely, sql } from 'kysely';

/** How far each webhook has come. The log does not hold that, so a rebuild leaves these tables alone. */
export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of TABLES) await statement.execute(db);
}

const TABLES = [
  sql`create table webhook_cursor (
    singleton boolean primary key default true check (singleton),
    position bigint not null
  )`,
  sql`insert into webhook_cursor (position) select position from log_head`,

  sql`create table webhooks (
    id text collate "C" primary key,
    organization_id text collate "C",
    database_id text collate "C",
    filters json not null,
    internal boolean not null,
    position bigint not null,
    goal bigint not null,
    delivered bigint,
    due_at timestamptz not null default now(),
    sender text,
    leased_until timestamptz,
    failures integer not null default 0,
    failing_since timestamptz,
    failed_position bigint,
    error text
  ) with (fillfactor = 70)`,
  sql`create index webhooks_scope on webhooks (organization_id, database_id)`,
  sql`create index webhooks_due on webhooks (due_at) where position < goal`,

  sql`create index events_webhooks on events (stream) where type = 'outfall.webhook.added.v1'`,
];
