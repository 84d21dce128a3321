import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { findCollector, installCollector } from '@outfall/collector-binary';
import { DATA_FILES, replaceFile } from '@outfall/disk';
import { createLogger, messageOf, openDatabase, readSettings } from '@outfall/service-host';
import type { Logger } from 'pino';
import type { ServiceName } from './service-names.ts';
import { startServer } from './start-server.ts';

/** Collectors get their own grace period first, and an orchestrator's usual limit is 30 s. */
const STOP_DEADLINE_MS = 25_000;

export interface ServeOptions {
  readonly only: readonly ServiceName[];
  readonly installCollector: boolean;
}

/** Serves until SIGINT or SIGTERM. */
export async function serve({ only, installCollector: install }: ServeOptions): Promise<void> {
  // On a large machine V8 lets the heap grow to four times what is alive before it collects.
  setFlagsFromString('--heap-growing-percent=100');
  const settings = readSettings(process.env);
  const logger = createLogger(settings.logLevel);
  const server = await startServer(settings, only, logger);

  const stopping = new AbortController();
  const signalled = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  if (!settings.databaseUrl && only.includes('api')) {
    await replaceFile(join(settings.dataDir, DATA_FILES.serverUrl), `${server.url}\n`, { flush: false });
  }
  logger.info({ url: server.url, services: only, dataDir: settings.dataDir }, 'Outfall is ready');
  const wanted = install && settings.runtime === 'process' && !settings.collector;
  const installing = wanted && installIfMissing(logger, stopping.signal);

  logger.info({ signal: await signalled }, 'Stopping');
  setTimeout(() => {
    logger.error('Did not stop in time. Nothing is lost: the next start takes up what was in hand.');
    process.exit(1);
  }, STOP_DEADLINE_MS).unref();
  stopping.abort();
  await Promise.all([server.stop(), installing]);
  logger.info('Stopped');
}

export async function migrateDatabase(): Promise<void> {
  const settings = readSettings(process.env);
  await (await openDatabase(settings, createLogger(settings.logLevel, process.stderr))).close();
}

async function installIfMissing(logger: Logger, signal: AbortSignal): Promise<void> {
  if (await findCollector()) return;
  try {
    const path = await installCollector({ progress: (line) => logger.info(line), signal });
    logger.info({ path }, 'Installed the collector');
  } catch (error) {
    if (!signal.aborted) logger.error({ cause: messageOf(error) }, 'Could not install the collector');
  }
}
