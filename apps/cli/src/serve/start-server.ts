import type { AddressInfo } from 'node:net';
import { isIPv6 } from 'node:net';
import { connectBus } from '@outfall/bus';
import { openKeyring } from '@outfall/keyring';
import {
  addProbes,
  checkGiven,
  createMetrics,
  masterKeysOf,
  openDatabase,
  type Service,
  SettingError,
  type Settings,
  together,
} from '@outfall/service-host';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { guardAgainstRestore } from '../recovery/guard-against-restore.ts';
import { keepWatermark } from '../recovery/keep-watermark.ts';
import { revokeAfterFailover } from '../recovery/revoke-after-failover.ts';
import { createHttpServer } from './http-server.ts';
import type { ServiceName } from './service-names.ts';
import { serviceStarters } from './services.ts';

/** All their statements are routine. The others query the history, where the best plan depends on the filters. */
const ROUTINE: readonly ServiceName[] = ['relay', 'projector', 'config-worker', 'restart-worker'];

export interface Server extends Service {
  readonly url: string;
}

/** Runs the named services in this process. If it fails, it leaves nothing running. */
export async function startServer(
  settings: Settings,
  names: readonly ServiceName[],
  logger: Logger,
): Promise<Server> {
  checkGiven(settings, 'masterKey');
  if (names.includes('api')) checkGiven(settings, 'operatorToken');

  const postgres = await openDatabase(settings, logger, (db) => guardAgainstRestore(db, settings, logger));
  const { db } = postgres;
  const bus = settings.kafka && connectBus(settings.kafka, logger);
  const app = createHttpServer(logger);
  const services: Service[] = [];

  async function stop(): Promise<void> {
    await app.close();
    await together(...services).stop();
    await bus?.close();
    await postgres.close();
  }

  try {
    const keyring = await openKeyring(db, await masterKeysOf(settings, db));
    if (!settings.databaseUrl) services.push(await keepWatermark(db, settings.dataDir, logger));
    const metrics = createMetrics();
    addProbes(app, db, metrics);
    const starters = serviceStarters({ settings, postgres, keyring, logger, app });
    for (const service of names) {
      const host = { service, postgres, bus, metrics, logger: logger.child({ service }) };
      services.push(
        await starters[service]({ ...host, db: ROUTINE.includes(service) ? postgres.routine : db }),
      );
    }
    if (settings.kafka && settings.databaseUrl && names.includes('relay')) {
      services.push(revokeAfterFailover(postgres, settings.kafka, logger));
    }
    return { url: await listen(app, settings), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function listen(app: FastifyInstance, { host, port }: Settings): Promise<string> {
  await app.listen({ host, port }).catch((error: NodeJS.ErrnoException) => {
    if (!error.syscall) throw error;
    throw new SettingError(
      `OUTFALL_HOST and OUTFALL_PORT: cannot listen on ${host}:${port} (${error.code}).`,
    );
  });
  const reachable = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${(app.server.address() as AddressInfo).port}`;
}
