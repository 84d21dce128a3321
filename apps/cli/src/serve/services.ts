import { fileURLToPath } from 'node:url';
import { startApi } from '@outfall/api';
import { builtinBackend } from '@outfall/builtin-backend';
import { startConfigWorker } from '@outfall/config-worker';
import type { Keyring } from '@outfall/keyring';
import { sidecarSpec } from '@outfall/kubernetes';
import type { Schema } from '@outfall/migrations';
import { startNotifier } from '@outfall/notifier';
import type { Postgres } from '@outfall/postgres';
import { startProjector } from '@outfall/projector';
import { startRelay } from '@outfall/relay';
import { startRestartWorker } from '@outfall/restart-worker';
import { createRenderer } from '@outfall/revision';
import { type Host, operatorTokenOf, type Service, type Settings } from '@outfall/service-host';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { openRuntime } from './open-runtime.ts';
import type { ServiceName } from './service-names.ts';

export interface Parts {
  readonly settings: Settings;
  readonly postgres: Postgres<Schema>;
  readonly keyring: Keyring;
  readonly logger: Logger;
  readonly app: FastifyInstance;
}

/** Wires each service to the parts that the settings choose. */
export function serviceStarters(
  parts: Parts,
): Record<ServiceName, (host: Host) => Service | Promise<Service>> {
  const { settings, postgres, keyring, logger, app } = parts;
  const { applicationScope, egressAllow, requestsPerSecond } = settings;
  const builtin = builtinBackend(settings.builtin);
  const isLocal = settings.runtime !== 'kubernetes';
  let opened: ReturnType<typeof openRuntime> | undefined;
  const runtime = (): ReturnType<typeof openRuntime> => {
    opened ??= openRuntime(settings, logger);
    return opened;
  };
  const renderer = createRenderer(postgres.routine, keyring, {
    host: isLocal ? 'local' : 'kubernetes',
    sidecar: isLocal ? undefined : sidecarSpec(settings.collectorImage),
    applicationScope,
    builtin: (workload) => builtin.target(workload),
  });

  return {
    api: async (host) =>
      startApi(host, app, {
        keyring,
        renderer,
        builtin,
        deliveries: await runtime(),
        localCollectors: isLocal,
        operatorToken: await operatorTokenOf(settings),
        egressAllow,
        requestsPerSecond,
        // Once bundled, this file is in dist/chunks.
        consoleFolder: fileURLToPath(new URL('../console', import.meta.url)),
      }),
    relay: startRelay,
    projector: (host) => startProjector(host, settings.debounceMs),
    'config-worker': async (host) => startConfigWorker(host, { renderer, builtin, store: await runtime() }),
    'restart-worker': async (host) =>
      startRestartWorker(host, {
        renderer,
        builtin,
        runtime: await runtime(),
        deadlineMs: settings.restartDeadlineMs,
        caps: settings.restartCaps,
      }),
    notifier: (host) => startNotifier(host, { keyring, egressAllow }),
  };
}
