import { startApi } from '@outfall/api';
import { builtinBackend } from '@outfall/builtin-backend';
import { startConfigWorker } from '@outfall/config-worker';
import type { Keyring } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import { startProjector } from '@outfall/projector';
import { startRelay } from '@outfall/relay';
import { startRestartWorker } from '@outfall/restart-worker';
import { createRenderer } from '@outfall/revision';
import { filesRuntime, processRuntime } from '@outfall/runtime';
import { givenOrGenerated, type Host, type Service, type Settings } from '@outfall/service-host';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { ServiceName } from './service-names.ts';

export interface Parts {
  readonly settings: Settings;
  readonly db: Db;
  readonly keyring: Keyring;
  readonly logger: Logger;
  readonly app: FastifyInstance;
}

/** Wires each service to the parts that the settings choose. */
export function serviceStarters(
  parts: Parts,
): Record<ServiceName, (host: Host) => Service | Promise<Service>> {
  const { settings, db, keyring, logger, app } = parts;
  const { applicationScope, egressAllow, requestsPerSecond } = settings;
  const builtin = builtinBackend(settings.builtin);
  const runtime =
    settings.runtime === 'files' ? filesRuntime(settings) : processRuntime({ ...settings, logger });
  const renderer = createRenderer(db, keyring, {
    host: 'local',
    applicationScope,
    builtin: (workload) => builtin.target(workload),
  });

  return {
    api: async (host) =>
      startApi(host, app, {
        keyring,
        renderer,
        builtin,
        deliveries: runtime,
        localCollectors: true,
        operatorToken: await givenOrGenerated(settings, 'operatorToken'),
        egressAllow,
        requestsPerSecond,
      }),
    relay: startRelay,
    projector: (host) => startProjector(host, settings.debounceMs),
    'config-worker': (host) => startConfigWorker(host, { renderer, builtin, store: runtime }),
    'restart-worker': (host) =>
      startRestartWorker(host, {
        renderer,
        builtin,
        runtime,
        deadlineMs: settings.restartDeadlineMs,
        caps: settings.restartCaps,
      }),
  };
}
