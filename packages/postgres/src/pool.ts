import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient } from 'kysely';
import type { PoolClient, PoolConfig, QueryResult } from 'pg';
import { classify, Outage } from './outage.ts';

const INT8 = 20;
const INT8_ARRAY = 1016;

/** Sends one statement. The two databases each have something to add around it. */
export type Send = (client: PoolClient, statement: string, parameters: unknown[]) => Promise<QueryResult>;

/** Both databases go through pg, so that values are written and read by the same code. */
export function overPool<Schema>(config: PoolConfig, send: Send): Kysely<Schema> {
  return new Kysely({ dialect: new PostgresDialect({ pool: () => openPool(config, send) }) });
}

/** Runs `check` on a connection before the pool has it. One that is turned away counts as an outage. */
export async function checkConnection<Schema>(
  client: PoolClient,
  send: Send,
  check: (db: Kysely<Schema>) => Promise<void>,
): Promise<void> {
  const pool = {
    options: {},
    connect: async () => ({ ...lease(client, send), release() {} }),
    async end() {},
  };
  await check(new Kysely({ dialect: new PostgresDialect({ pool }) })).catch((error: Error) => {
    throw new Error(error.message, { cause: new Outage(error) });
  });
}

async function openPool(config: PoolConfig, send: Send): Promise<PostgresPool> {
  const { Pool, TypeOverrides, types } = await import('pg');
  const parsers = new TypeOverrides();
  const parseArray = types.getTypeParser(INT8_ARRAY as number);
  // pg's own parsers are global, and Emmett, in the benchmark's process, replaces this one.
  parsers.setTypeParser(types.builtins.JSON, JSON.parse);
  parsers.setTypeParser(INT8, toSafeInteger);
  parsers.setTypeParser(INT8_ARRAY, (text: string) => toSafeIntegers(parseArray(text)));

  const pool = new Pool({ ...config, types: parsers });
  // Unheard, a lost connection's error ends the process. The next statement reports it instead.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));

  return {
    async connect(): Promise<PostgresPoolClient> {
      try {
        return lease(await pool.connect(), send);
      } catch (error) {
        throw classify(error);
      }
    },
    end: () => pool.end(),
    options: pool.options,
  };
}

/** After a timeout pg would keep the connection, and its rollback and next user would wait in turn. */
function lease(client: PoolClient, send: Send): PostgresPoolClient {
  let outage: unknown;

  async function query(statement: string, parameters: unknown[]): Promise<QueryResult> {
    if (outage) throw outage;
    try {
      return await send(client, statement, parameters);
    } catch (thrown) {
      const error = classify(thrown);
      if (error instanceof Outage && !error.connected) outage = error;
      throw error;
    }
  }

  return {
    // Kysely's type also covers cursors, which nothing here uses.
    query: query as unknown as PostgresPoolClient['query'],
    release: (discard?: boolean) => client.release(discard || outage !== undefined),
  };
}

function toSafeInteger(text: string): number {
  const value = Number(text);
  if (!Number.isSafeInteger(value))
    throw new RangeError('An int8 is too large for a number. Cast it to text.');
  return value;
}

function toSafeIntegers(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toSafeIntegers);
  return typeof value === 'string' ? toSafeInteger(value) : value;
}
