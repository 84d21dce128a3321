import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Status } from '@outfall/contract';
import { type OutfallProcess, spawnOutfall } from '@outfall/testkit/outfall-process';
import { scratchFolder } from '@outfall/testkit/server-process';
import pLimit from 'p-limit';
import { ROOT } from '../../scripts/bundle.ts';
import { type Contender, saveRequest, type Target } from './contender.ts';
import { count } from './query.ts';

export const BIN = join(ROOT, 'dist', 'outfall.js');

const WORKERS = ['relay', 'projector', 'config-worker', 'restart-worker', 'notifier'];
const POLL_MS = 250;

export interface OutfallSetup {
  /** Absent for the embedded default. */
  readonly databaseUrl?: string;
  readonly brokers?: readonly string[];
  readonly only?: readonly string[];
  /** A process for each service, as the chart deploys them. */
  readonly apart?: boolean;
  readonly env?: Readonly<Record<string, string | undefined>>;
}

export interface Outfall extends Contender {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly process: OutfallProcess;
  call<Answer>(method: string, path: string, body?: object): Promise<Answer>;
  create(targets: readonly Target[]): Promise<void>;
  until(reached: (status: Status) => boolean): Promise<Status>;
}

/** With default settings, but for the `files` runtime: a thousand collectors would measure something else. */
export async function startOutfall({
  databaseUrl,
  brokers,
  only,
  apart,
  env: extra,
}: OutfallSetup): Promise<Outfall> {
  const env = {
    OUTFALL_DATA_DIR: await scratchFolder('bench'),
    OUTFALL_DATABASE_URL: databaseUrl,
    OUTFALL_KAFKA_BROKERS: brokers?.join(),
    OUTFALL_KAFKA_PREFIX: `bench${randomBytes(4).toString('hex')}`,
    OUTFALL_MASTER_KEY: randomBytes(32).toString('base64'),
    OUTFALL_OPERATOR_TOKEN: randomBytes(24).toString('hex'),
    OUTFALL_RUNTIME: 'files',
    NODE_OPTIONS: process.env.BENCH_NODE_OPTIONS,
    ...extra,
  };
  const started = await spawnOutfall(BIN, env, apart ? ['api'] : only);
  const others = await Promise.all((apart ? WORKERS : []).map((name) => spawnOutfall(BIN, env, [name])));
  const headers = { authorization: `Bearer ${env.OUTFALL_OPERATOR_TOKEN}` };

  async function call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const response = await fetch(started.url + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  async function until(reached: (status: Status) => boolean): Promise<Status> {
    for (; ; await sleep(POLL_MS)) {
      const status = await call<Status>('GET', '/v1/status');
      if (reached(status)) return status;
    }
  }

  return {
    url: started.url,
    process: started,
    env,
    headers,
    call,
    until,
    write: saveRequest,
    stored: databaseUrl
      ? () => count(databaseUrl, "events where type = 'outfall.secrets.changed.v1'")
      : undefined,
    quiet: only ? undefined : async () => void (await until(({ settled }) => settled)),
    caughtUp: only
      ? undefined
      : async () =>
          void (await until(({ consumers }) =>
            consumers.every(({ name, lag }) => name !== 'projector' || lag === 0),
          )),
    stop: () => Promise.all([started, ...others].map((one) => one.stop())),
    async create(targets) {
      const limit = pLimit(32);
      const names = new Set(targets.map(({ organization }) => organization));
      await limit.map(names, (name) => call('POST', '/v1/orgs', { name }));
      await limit.map(targets, ({ organization, database: name }) =>
        call('POST', `/v1/orgs/${organization}/dbs`, { name }),
      );
    },
  };
}
