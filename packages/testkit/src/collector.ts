import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findCollector } from '@outfall/collector-binary';
import {
  COLLECTOR_ENVIRONMENT,
  COLLECTOR_STOP_GRACE_MS,
  type CollectorInputs,
  renderCollectorConfig,
} from '@outfall/collector-config';
import type { Ports } from '@outfall/domain';
import { freePort } from './free-port.ts';
import { scratchFolder, serverProcess } from './server-process.ts';

type Environment = Readonly<Record<string, string>>;

/** Without these, even `validate` would ask a cloud's metadata service for credentials. */
export const AWS_TEST_ENVIRONMENT: Environment = {
  AWS_ACCESS_KEY_ID: 'test-key-id',
  AWS_SECRET_ACCESS_KEY: 'test-secret',
  AWS_EC2_METADATA_DISABLED: 'true',
};

export interface RunningCollector {
  readonly ports: Ports;
  /** The base URL of its OTLP receiver over HTTP. */
  readonly url: string;
  /** What an application beside it is given. */
  readonly applicationEnv: Environment;
  pid(): number;
  /** What it has written to stderr. */
  log(): string;
  /** Its own Prometheus metrics, as text. */
  metrics(): Promise<string>;
  /** Starts it again after a stop, on the same ports. */
  start(): Promise<void>;
  /** Ends it as a supervisor does: SIGTERM, then SIGKILL after the grace. */
  stop(): Promise<void>;
  crash(): Promise<void>;
}

/** Runs the real collector on free ports, which replace those of `inputs`. */
export async function startCollector(
  inputs: CollectorInputs,
  env: Environment = {},
): Promise<RunningCollector> {
  const ports = {
    grpc: await freePort(),
    http: await freePort(),
    metrics: await freePort(),
    health: await freePort(),
  };
  const folder = await scratchFolder('collector');
  // A pod listens for probes on all its addresses. A test listens on loopback alone.
  const config = renderCollectorConfig({ ...inputs, ports }).replaceAll('"0.0.0.0', '"127.0.0.1');
  await writeFile(join(folder, 'collector.json'), config);

  const read = (name: string): string => readFileSync(join(folder, name), 'utf8');
  const server = serverProcess({
    command: ['/bin/sh', '-c', 'echo $$ >pid; exec "$0" --config collector.json 2>>log', await binary()],
    options: { cwd: folder, env: environment(env) },
    signals: { stop: 'SIGTERM', crash: 'SIGKILL' },
    startTimeoutMs: 30_000,
    ready: () =>
      fetch(`http://127.0.0.1:${ports.health}`).then(
        ({ ok }) => ok,
        () => false,
      ),
  });
  await server.start().catch(() => Promise.reject(new Error(`The collector did not start:\n${read('log')}`)));

  const url = `http://127.0.0.1:${ports.http}`;
  return {
    ...server,
    ports,
    url,
    applicationEnv: {
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
      OTEL_TRACES_SAMPLER: 'always_on',
    },
    pid: () => Number(read('pid')),
    log: () => read('log'),
    metrics: async () => (await fetch(`http://127.0.0.1:${ports.metrics}/metrics`)).text(),
    async stop(): Promise<void> {
      const deadline = setTimeout(server.crash, COLLECTOR_STOP_GRACE_MS);
      await server.stop();
      clearTimeout(deadline);
    },
  };
}

let validationFolder: Promise<string> | undefined;
let validations = 0;

/** Fails with the collector's own words if `validate` refuses the config. Nothing is sent anywhere. */
export async function validateCollectorConfig(config: object, env: Environment = {}): Promise<void> {
  validationFolder ??= scratchFolder('validate');
  const path = join(await validationFolder, `${validations++}.json`);
  await writeFile(path, JSON.stringify(config));
  await promisify(execFile)(await binary(), ['validate', '--config', path], { env: environment(env) });
}

function environment(extra: Environment): Environment {
  return { ...COLLECTOR_ENVIRONMENT, ...AWS_TEST_ENVIRONMENT, ...extra };
}

async function binary(): Promise<string> {
  const path = await findCollector();
  if (!path) throw new Error('There is no collector. Run: npx outfall collector install');
  return path;
}
