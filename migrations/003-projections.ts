import { type Kysely, sql } from 'kysely';

/** Read models. Each is a fold of the log, so none holds anything that the log does not. */
export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of TABLES) await statement.execute(db);
}

const TABLES = [
  sql`create table snapshots (
    stream text collate "C" not null,
    owner text not null,
    format integer not null,
    version bigint not null,
    hash text not null,
    state json not null,
    primary key (stream, owner)
  )`,

  sql`alter table snapshots alter state set storage external`,

  sql`create table rebuilds (
    singleton boolean primary key default true check (singleton),
    rebuild json not null,
    reported_at timestamptz not null
  )`,

  sql`create table key_versions (
    position bigint not null,
    organization_id text collate "C" not null,
    scope_id text collate "C" not null,
    key text collate "C" not null,
    entry json,
    primary key (scope_id, key, position)
  )`,
  sql`create index key_versions_organization on key_versions (organization_id, key, position)`,

  sql`create table workloads (
    id text collate "C" primary key,
    organization_id text collate "C" not null,
    database_id text collate "C" not null,
    failed boolean not null default false,
    busy boolean not null default false,
    rollout bigint,
    standing text,
    cause bigint,
    status json
  ) with (fillfactor = 70)`,
  sql`create index workloads_failed on workloads (organization_id) where failed`,
  sql`create index workloads_busy on workloads (id) where busy`,
  sql`create index workloads_queued on workloads (rollout, id) where standing = 'queued'`,

  sql`create table rollouts (
    id bigint primary key,
    organization_id text collate "C",
    queued integer not null,
    restarting integer not null,
    done integer not null,
    unchanged integer not null,
    deferred integer not null,
    failed integer not null,
    superseded integer not null,
    paused boolean not null default false,
    excused integer not null default 0,
    controlled_at bigint not null default 0
  )`,
  sql`create index rollouts_organization on rollouts (organization_id, id)`,
  sql`create index rollouts_unfinished on rollouts (organization_id, id) where queued > 0 or restarting > 0`,
];
