import { randomUUID } from 'node:crypto';
import { Socket } from 'node:net';
import type { Secret } from '@outfall/domain';
import { type Kysely, sql } from 'kysely';
import type { ClientBase, PoolClient, PoolConfig } from 'pg';
import type { Logger } from 'pino';
import { Listeners } from './listeners.ts';
import { ListeningConnection } from './listening-connection.ts';
import { Notifier } from './notifier.ts';
import { PLANNED_EACH_TIME, type Planning, plannedOnce } from './planning.ts';
import { checkConnection, overPool } from './pool.ts';
import type { Postgres } from './postgres.ts';
import { connectionString } from './server-url.ts';
import { boundingTransactions } from './transactions.ts';

const CLOSE_GRACE_MS = 2_000;
const KEEPALIVE_MS = 10_000;
/** A new connection has to plan everything again, which makes its first statements several times slower. */
const ROUTINE_IDLE_MS = 60_000;

interface ServerLimits {
  /** For each of the two pools. */
  readonly connections: number;
  /** Also bounds the wait for a free connection. */
  readonly connectTimeoutMs: number;
  /** Zero lifts it, as a migration needs. */
  readonly queryTimeoutMs: number;
  /** How long a frozen process can hold its locks. */
  readonly idleInTransactionMs: number;
}

const DEFAULT_LIMITS: ServerLimits = {
  connections: 10,
  connectTimeoutMs: 5_000,
  queryTimeoutMs: 30_000,
  idleInTransactionMs: 10_000,
};

/** Sees each new connection first, and throws to turn it away. The address may lead elsewhere than before. */
export type ConnectionCheck<Schema> = (db: Kysely<Schema>) => Promise<void>;

/** Connects on first use, so it throws for a malformed URL and never for an outage. */
export function connectServer<Schema>(
  url: Secret,
  logger: Logger,
  { check, ...overrides }: Partial<ServerLimits> & { check?: ConnectionCheck<Schema> } = {},
): Postgres<Schema> {
  const limits = { ...DEFAULT_LIMITS, ...overrides };
  const sockets = new Set<Socket>();
  const config: PoolConfig = {
    connectionString: connectionString(url),
    fallback_application_name: 'outfall',
    max: limits.connections,
    connectionTimeoutMillis: limits.connectTimeoutMs,
    query_timeout: limits.queryTimeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEPALIVE_MS,
    stream(): Socket {
      const socket = new Socket();
      sockets.add(socket.once('close', () => sockets.delete(socket)));
      return socket;
    },
  };
  function openPool(planning: Planning, idleTimeoutMillis?: number): Kysely<Schema> {
    const send = boundingTransactions(limits.idleInTransactionMs, planning.send);
    async function onConnect(client: ClientBase): Promise<void> {
      // Compiling a statement can take a hundred times as long as any of Outfall's takes to run.
      await client.query("set jit = off; set default_transaction_isolation = 'read committed'");
      if (check) await checkConnection(client as PoolClient, send, check);
      await planning.prepare(client as PoolClient);
    }
    return overPool<Schema>({ ...config, idleTimeoutMillis, onConnect, pipeline: true }, send);
  }
  const db = openPool(PLANNED_EACH_TIME);
  const routine = openPool(plannedOnce(), ROUTINE_IDLE_MS);

  const self = randomUUID();
  const listeners = new Listeners();
  const listening = new ListeningConnection(
    config,
    (channel, sender) => {
      if (sender !== self) listeners.wake(channel);
    },
    logger,
  );
  const notifier = new Notifier(async (channel) => {
    await sql`select pg_notify(${channel}, ${self})`
      .execute(db)
      .catch((err) => logger.debug({ err, channel }, 'A notification was lost; listeners will poll'));
  });

  return {
    db,
    routine,
    notify(channel: string): void {
      notifier.notify(channel);
      listeners.wake(channel);
    },
    listen(channel: string, wake: () => void): () => void {
      listening.add(channel);
      return listeners.add(channel, wake);
    },
    async close(): Promise<void> {
      // A frozen server never answers a goodbye.
      const hangUp = (): void => {
        for (const socket of sockets) socket.destroy();
      };
      const deadline = setInterval(hangUp, CLOSE_GRACE_MS);
      await Promise.all([listening.close(), routine.destroy(), notifier.flush().then(() => db.destroy())]);
      clearInterval(deadline);
      hangUp();
    },
  };
}
