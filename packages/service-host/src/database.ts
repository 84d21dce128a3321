import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DATA_FILES, PRIVATE_FOLDER } from '@outfall/disk';
import type { Secret } from '@outfall/domain';
import { type Db, migrate, type Schema } from '@outfall/migrations';
import {
  type ConnectionCheck,
  connectServer,
  isOutage,
  Outage,
  openEmbedded,
  type Postgres,
} from '@outfall/postgres';
import { sql } from 'kysely';
import type { Logger } from 'pino';
import { SettingError } from './environment.ts';
import { messageOf } from './logger.ts';
import { backoffMs } from './loop.ts';
import type { Settings } from './settings.ts';

const OLDEST_POSTGRES = 15;

/**
 * Opens the database and brings its tables up to date. It waits for a server that is not up yet. `check` sees every
 * connection before it is used.
 */
export async function openDatabase(
  settings: Settings,
  logger: Logger,
  check?: ConnectionCheck<Schema>,
): Promise<Postgres<Schema>> {
  if (settings.databaseUrl) {
    await migrateServer(settings.databaseUrl, logger);
    return connectServer<Schema>(settings.databaseUrl, logger, {
      async check(db) {
        await checkPrimary(db);
        await check?.(db);
      },
    });
  }
  await mkdir(settings.dataDir, { recursive: true, mode: PRIVATE_FOLDER });
  const postgres = await openEmbedded<Schema>(join(settings.dataDir, DATA_FILES.database));
  try {
    await migrateLogged(postgres.db, logger);
    await check?.(postgres.db);
  } catch (error) {
    await postgres.close();
    throw error;
  }
  return postgres;
}

async function migrateServer(url: Secret, logger: Logger): Promise<void> {
  const postgres = connectForMigration(url, logger);
  try {
    for (let failures = 1; ; failures += 1) {
      try {
        await checkServer(postgres.db);
        await checkPrimary(postgres.db);
        return await migrateLogged(postgres.db, logger);
      } catch (error) {
        if (!isOutage(error)) throw badUrl(error);
        logger.warn({ cause: messageOf(error) }, 'Waiting for Postgres');
        await sleep(backoffMs(failures));
      }
    }
  } finally {
    await postgres.close();
  }
}

function connectForMigration(url: Secret, logger: Logger): Postgres<Schema> {
  try {
    return connectServer<Schema>(url, logger, { queryTimeoutMs: 0 });
  } catch (error) {
    throw badUrl(error);
  }
}

function badUrl(error: unknown): SettingError {
  return new SettingError(`OUTFALL_DATABASE_URL: ${messageOf(error)}`);
}

async function checkServer(db: Db): Promise<void> {
  const { rows } = await sql<{ major: number; encoding: string }>`
    select current_setting('server_version_num')::integer / 10000 as major,
      current_setting('server_encoding') as encoding
  `.execute(db);
  for (const { major, encoding } of rows) {
    if (major < OLDEST_POSTGRES)
      throw new Error(`this is Postgres ${major}; use ${OLDEST_POSTGRES} or later.`);
    if (encoding !== 'UTF8') throw new Error(`the database's encoding is ${encoding}; create one with UTF8.`);
  }
}

/** A server in recovery may hold an older log, and a connection to it would outlive its promotion unchecked. */
async function checkPrimary(db: Db): Promise<void> {
  const { rows } = await sql`select where pg_is_in_recovery()`.execute(db);
  if (rows.length === 0) return;
  throw new Outage(
    new Error(
      'it is still in recovery, as a standby or at a recovery target. Promote it, or use the primary.',
    ),
  );
}

async function migrateLogged(db: Db, logger: Logger): Promise<void> {
  const migrations = await migrate(db);
  if (migrations.length > 0) logger.info({ migrations }, 'Migrated the database');
}
