import { type Kysely, sql } from 'kysely';

/** The truth: the event log, and what commits with it. */
export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of [...TABLES, ...IMMUTABILITY, ...APPEND]) await statement.execute(db);
}

const TABLES = [
  sql`create table log_head (
    singleton boolean primary key default true check (singleton),
    position bigint not null,
    epoch integer not null,
    time timestamptz not null
  )`,
  sql`insert into log_head (position, epoch, time) values (0, 1, 'epoch')`,

  sql`create table events (
    position bigint primary key,
    version bigint not null,
    time timestamptz not null,
    epoch integer not null,
    stream text collate "C" not null,
    organization_id text collate "C",
    scope_id text collate "C",
    effect_key text collate "C",
    type text collate "C" not null,
    subject text not null,
    actor text collate "C" not null,
    hash text not null,
    data json not null,
    unique (stream, version)
  )`,
  // Uncompressed, so that readers can tell an event's size without loading it.
  sql`alter table events alter data set storage external`,
  sql`create unique index events_effect on events (effect_key) where effect_key is not null`,
  sql`create index events_organization on events (organization_id, position)`,
  sql`create index events_scope on events (scope_id, position)`,
  sql`create index events_type on events (organization_id, type, position)`,
  sql`create index events_actor on events (organization_id, actor, position)`,
  sql`create index events_database
    on events (organization_id, (split_part(split_part(subject, ':', 3), '/', 1) collate "C"), position)`,
  sql`create index events_causes on events using gin (((data -> 'causes')::jsonb) jsonb_path_ops)
    where effect_key is not null`,

  sql`create table secret_values (
    version bigint not null,
    scope_id text collate "C" not null,
    key text collate "C" not null,
    digest bytea not null,
    ciphertext bytea not null,
    primary key (scope_id, key, version)
  )`,
  sql`alter table secret_values alter ciphertext set storage external`,

  sql`create table wrapped_keys (
    name text collate "C" primary key,
    master_key_id text not null,
    wrapped bytea not null
  )`,

  sql`create table organization_names (
    name text collate "C" primary key,
    organization_id text collate "C" not null
  )`,

  sql`create table token_hashes (
    hash text collate "C" primary key,
    token_id text collate "C" not null unique,
    stream text collate "C" not null
  )`,

  sql`create table answers (
    key text collate "C" primary key,
    request text not null,
    stream text collate "C" not null,
    version bigint not null,
    sealed bytea not null,
    erased_with text collate "C",
    created_at timestamptz not null default now()
  )`,
  sql`create index answers_age on answers (created_at)`,
  sql`create index answers_erased_with on answers (erased_with) where erased_with is not null`,
];

const IMMUTABILITY = [
  sql`create function refuse_change() returns trigger language plpgsql as $$
    begin
      raise exception 'events are immutable: % is not allowed', tg_op;
    end
  $$`,
  sql`create trigger events_are_immutable before update or delete or truncate on events
    for each statement execute function refuse_change()`,
  sql`alter table events enable always trigger events_are_immutable`,
];

/**
 * One call is one commit, however many streams it writes to. The lock on `log_head` is held until that commit,
 * so positions have no gaps and become visible in order. Times come from this one clock, and never fall.
 * An event is flushed whatever the server's default, and nobody waits for the lock after its client has given up.
 * The planner's settings keep a plan that was made while the tables were small from scanning them later.
 */
const APPEND = [
  sql`create function link_hash(previous text, head text, link text) returns text
    language plpgsql immutable as $$
    begin
      return encode(sha256(convert_to(coalesce(previous, head) || ' ' || link, 'UTF8')), 'hex');
    end
  $$`,
  sql`create aggregate chain_hash(head text, link text) (sfunc = link_hash, stype = text)`,

  sql`create function append_events(runs json, drafts json, new_values json, new_answers json, erasures json)
    returns json language plpgsql
    set enable_seqscan = off set enable_nestloop = off set jit = off
    set plan_cache_mode = force_generic_plan set lock_timeout = '15s' as $$
    declare
      log record;
      stamp text;
      accepted text[];
      newest bigint;
      result json;
    begin
      if current_setting('synchronous_commit') = 'off' then
        perform set_config('synchronous_commit', 'on', true);
      end if;
      select position, epoch, time into log from log_head where singleton for update;
      log.time := greatest(log.time, date_trunc('milliseconds', clock_timestamp()));
      stamp := log.epoch || to_char(log.time at time zone 'UTC', ' YYYY-MM-DD"T"HH24:MI:SS.MS"Z"');

      with heads as materialized (
        select run.stream, coalesce(head.version, 0) as version, coalesce(head.hash, '') as hash,
          coalesce(head.position, 0) as position
        from json_to_recordset(runs) as run (stream text, expected text, answers text[])
        left join lateral (
          select version, hash, position from events where stream = run.stream order by version desc limit 1
        ) head on true
        where (run.expected is null or run.expected = coalesce(head.hash, ''))
          and (run.answers is null or not exists (select from answers where key = any (run.answers)))
      ), numbered as (
        select draft.*, heads.hash as head,
          log.position + row_number() over (order by draft.n) as position,
          heads.version + row_number() over (partition by draft.stream order by draft.n) as version
        from json_to_recordset(drafts) as draft (
          n integer, stream text, organization_id text, scope_id text, effect_key text, type text,
          subject text, actor text, digest text, data json
        )
        join heads on heads.stream = draft.stream
        where draft.effect_key is null
          or (select true from events where effect_key = draft.effect_key) is null
      ), stored as (
        insert into events (position, version, time, epoch, stream, organization_id, scope_id, effect_key,
          type, subject, actor, hash, data)
        select position, version, log.time, log.epoch, stream, organization_id, scope_id, effect_key,
          type, subject, actor,
          chain_hash(head, concat_ws(' ', digest, position, version, stamp))
            over (partition by stream order by n),
          data
        from numbered
        returning stream, version, hash, position
      )
      select
        (select array_agg(stream) from heads),
        (select max(position) from stored),
        coalesce(json_agg(head), '[]')
      from (
        select distinct on (stream) * from (table stored union all table heads) candidates
        order by stream, version desc
      ) head
      into accepted, newest, result;

      update log_head set position = newest, time = log.time where singleton and newest is not null;

      if new_values is not null then
        insert into secret_values (scope_id, key, version, digest, ciphertext)
        select "scopeId", key, version, decode(digest, 'base64'), decode(ciphertext, 'base64')
        from json_to_recordset(new_values)
          as value (stream text, "scopeId" text, key text, version bigint, digest text, ciphertext text)
        where stream = any (accepted);
      end if;

      if new_answers is not null then
        insert into answers (key, request, stream, version, sealed, erased_with)
        select key, request, stream, version, decode(sealed, 'base64'), "erasedWith"
        from json_to_recordset(new_answers)
          as answer (stream text, key text, request text, version bigint, sealed text, "erasedWith" text)
        where stream = any (accepted);
      end if;

      if erasures is not null then
        with doomed as (
          select * from json_to_recordset(erasures) as erasure (stream text, "scopeId" text, key text, before bigint)
          where stream = any (accepted)
        ), data_keys as (
          delete from wrapped_keys where name = any (array(select "scopeId" from doomed where key is null))
        ), their_answers as (
          delete from answers where erased_with = any (array(select "scopeId" from doomed where key is null))
        ), whole_scopes as (
          delete from secret_values where scope_id = any (array(select "scopeId" from doomed where key is null))
        )
        delete from secret_values using doomed
        where scope_id = any (array(select "scopeId" from doomed where key is not null))
          and scope_id = "scopeId" and secret_values.key = doomed.key and version < before;
      end if;

      return result;
    end
  $$`,
];
