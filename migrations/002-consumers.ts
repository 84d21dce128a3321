import { type Kysely, sql } from 'kysely';

/** How far each consumer has come, and what it still has to do. */
export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of TABLES) await statement.execute(db);
}

const TABLES = [
  sql`create table consumers (
    name text collate "C" primary key,
    topic text,
    enabled boolean not null default true,
    position bigint not null default 0,
    leader text,
    led_until timestamptz
  )`,
  sql`insert into consumers (name, topic, enabled) values
    ('relay', null, false),
    ('projector', 'changes', true),
    ('config-worker', 'effects', true),
    ('restart-worker', 'effects', true)`,

  sql`create table checkpoints (
    consumer text collate "C" not null,
    stream text collate "C" not null,
    version bigint not null default 0,
    hash text not null default '',
    failures integer not null default 0,
    error text,
    retry_at timestamptz,
    primary key (consumer, stream)
  ) with (fillfactor = 70)`,
  sql`create index checkpoints_parked on checkpoints (consumer, retry_at) where retry_at is not null`,

  // With the worker first in the key, statistics taken while the queue was empty make each lookup read all of it.
  sql`create table tasks (
    worker text collate "C" not null,
    workload_id text collate "C" not null,
    organization_id text collate "C" not null,
    database_id text collate "C" not null,
    subject text not null,
    cause bigint,
    payload json,
    mark bigserial,
    marked_at timestamptz not null default now(),
    due_at timestamptz not null,
    failures integer not null default 0,
    note text,
    primary key (workload_id, worker)
  ) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000)`,
  // Its condition always holds. It keeps a lookup by workload from walking all of a worker's tasks here.
  sql`create index tasks_turn on tasks (worker, organization_id, due_at) where due_at is not null`,

  sql`create table observations (
    workload_id text collate "C" primary key,
    observation json not null
  )`,

  sql`create table notices (
    service text primary key,
    message text not null,
    expires_at timestamptz not null
  )`,
];
