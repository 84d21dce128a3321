import type { Generated, Kysely } from 'kysely';

/** The tables as the migrations leave them. JSON columns are typed where they are read. */
export interface Schema {
  log_head: { position: number; epoch: number; time: Date };
  events: {
    position: number;
    version: number;
    time: Date;
    epoch: number;
    stream: string;
    organization_id: string | null;
    /** The database if the event has one, else the organization. */
    scope_id: string | null;
    effect_key: string | null;
    type: string;
    subject: string;
    actor: string;
    hash: string;
    data: unknown;
  };
  secret_values: { scope_id: string; key: string; version: number; digest: Buffer; ciphertext: Buffer };
  wrapped_keys: { name: string; master_key_id: string; wrapped: Buffer };
  organization_names: { name: string; organization_id: string };
  token_hashes: { hash: string; token_id: string; stream: string };
  answers: {
    key: string;
    request: string;
    stream: string;
    version: number;
    sealed: Buffer;
    erased_with: string | null;
    created_at: Date;
  };

  consumers: {
    name: string;
    /** Null for a consumer that takes every event in order, and so needs no checkpoints. */
    topic: string | null;
    enabled: Generated<boolean>;
    position: Generated<number>;
    leader: string | null;
    led_until: Date | null;
  };
  checkpoints: {
    consumer: string;
    stream: string;
    version: Generated<number>;
    hash: Generated<string>;
    failures: Generated<number>;
    error: string | null;
    retry_at: Date | null;
  };
  tasks: {
    worker: string;
    workload_id: string;
    organization_id: string;
    database_id: string;
    subject: string;
    cause: number | null;
    payload: unknown;
    /** New with every marking, so that finishing a task cannot swallow one that came meanwhile. */
    mark: Generated<number>;
    marked_at: Generated<Date>;
    due_at: Date;
    failures: Generated<number>;
    note: string | null;
  };
  observations: { workload_id: string; observation: unknown };
  notices: { service: string; message: string; expires_at: Date };

  webhook_cursor: { position: number };
  webhooks: {
    id: string;
    organization_id: string | null;
    database_id: string | null;
    filters: unknown;
    internal: boolean;
    /** Nothing up to here is left to send. */
    position: number;
    /** Up to here, something may be. */
    goal: number;
    delivered: number | null;
    due_at: Generated<Date>;
    sender: string | null;
    leased_until: Date | null;
    failures: Generated<number>;
    failing_since: Date | null;
    failed_position: number | null;
    error: string | null;
  };
  sessions: { id: string; sealed: Buffer; expires_at: Date };
  epochs: {
    epoch: number;
    position: number;
    copy: string | null;
    timeline: number | null;
    starts: Generated<number>;
  };

  snapshots: { stream: string; owner: string; format: number; version: number; hash: string; state: unknown };
  rebuilds: { singleton: Generated<boolean>; rebuild: unknown; reported_at: Date };
  key_versions: { organization_id: string; scope_id: string; key: string; position: number; entry: unknown };
  workloads: {
    id: string;
    organization_id: string;
    database_id: string;
    failed: Generated<boolean>;
    /** It holds one of the slots that the caps count. */
    busy: Generated<boolean>;
    rollout: number | null;
    standing: string | null;
    cause: number | null;
    status: unknown;
  };
  rollouts: {
    id: number;
    /** Null for a rollout of the whole fleet. */
    organization_id: string | null;
    queued: number;
    restarting: number;
    done: number;
    unchanged: number;
    deferred: number;
    failed: number;
    superseded: number;
    paused: Generated<boolean>;
    excused: Generated<number>;
    controlled_at: Generated<number>;
  };
}

/** A connection pool, or a transaction. */
export type Db = Kysely<Schema>;
