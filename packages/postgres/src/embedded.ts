import { chmod, mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { PGlite } from '@electric-sql/pglite';
import { lockFolder } from '@outfall/disk';
import type { ClientConfig } from 'pg';
import { EmbeddedEngine } from './embedded-engine.ts';
import { Listeners } from './listeners.ts';
import { overPool, type Send } from './pool.ts';
import type { Postgres } from './postgres.ts';
import { upkeep } from './upkeep.ts';

// Long enough for any queue. It turns waiting for one's own transaction into an error.
const QUEUE_TIMEOUT_MS = 60_000;
const UPKEEP_MS = 15_000;

/** Opens the database in a folder of its own, which it creates, makes private and locks. */
export async function openEmbedded<Schema>(directory: string): Promise<Postgres<Schema>> {
  const folder = resolve(directory);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await chmod(folder, 0o700);
  const unlock = await lockFolder(
    folder,
    `Another Outfall process is using the embedded database in ${folder}. ` +
      'Stop it, or give this one another OUTFALL_DATA_DIR. To run several, set OUTFALL_DATABASE_URL.',
  );
  const engine = await EmbeddedEngine.open(join(folder, 'cluster')).catch(async (error) => {
    await unlock();
    throw error;
  });

  const { createPgConfig } = await import('@electric-sql/pglite/node-postgres');
  const { Client } = await import('pg');
  class EmbeddedClient extends Client {
    constructor(config?: ClientConfig) {
      super({ ...config, ...createPgConfig(engine.connect() as PGlite) });
    }
  }
  const db = overPool<Schema>(
    {
      Client: EmbeddedClient,
      ssl: false,
      max: 1,
      idleTimeoutMillis: 0,
      connectionTimeoutMillis: QUEUE_TIMEOUT_MS,
    },
    afterOneTurn,
  );
  const listeners = new Listeners();
  let upkeeping = Promise.resolve();
  const upkeepTimer = setInterval(() => {
    upkeeping = upkeep(db).catch((error) =>
      process.emitWarning(`The embedded database's upkeep failed: ${error}`),
    );
  }, UPKEEP_MS).unref();
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    clearInterval(upkeepTimer);
    await upkeeping;
    await db.destroy();
    await engine.close();
    await unlock();
  }

  return {
    db,
    routine: db,
    notify: (channel) => listeners.wake(channel),
    listen: (channel, wake) => listeners.add(channel, wake),
    close: () => (closing ??= close()),
  };
}

/** PGlite answers without any I/O, so a chain of queries would otherwise starve sockets and timers. */
const afterOneTurn: Send = async (client, statement, parameters) => {
  await nextTurn();
  return client.query(statement, parameters);
};
