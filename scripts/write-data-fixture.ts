// Writes a small database as this release keeps it. tests/upgrade.test.ts has every later release open it.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { OutfallClient } from '@outfall/client';
import { eventSchema, FLEET_URI, Secret, SNAPSHOT_FORMAT, toSnapshot } from '@outfall/domain';
import { Aggregates } from '@outfall/event-store';
import type { Schema } from '@outfall/migrations';
import { connectServer } from '@outfall/postgres';
import { createLogger, createMetrics } from '@outfall/service-host';
import { freePort } from '@outfall/testkit/free-port';
import { postgresPrograms } from '@outfall/testkit/installed';
import { spawnOutfall } from '@outfall/testkit/outfall-process';
import { startPostgres } from '@outfall/testkit/postgres';
import { scratchFolder } from '@outfall/testkit/server-process';
import { ROOT } from './bundle.ts';
import { playAttempts } from './data-fixture/attempts.ts';
import { type Answer, LAST_SAVE, type Scene, tellOfATenant, tellOfTrouble } from './data-fixture/story.ts';

const BIN = join(ROOT, 'dist', 'outfall.js');
const programs = postgresPrograms();
if (!programs) throw new Error('This needs pg_dump. Run .ci/install-postgres.');

const newKey = (): string => randomBytes(32).toString('base64');
const [firstKey, masterKey, token] = [newKey(), newKey(), newKey()];
const server = await startPostgres({ fsync: false });
const logger = createLogger('warn');
const postgres = connectServer<Schema>(new Secret(server.url), logger);
const { db } = postgres;
const port = await freePort();
const url = `http://127.0.0.1:${port}`;
const client = new OutfallClient({ url, token });
const settings = {
  OUTFALL_DATABASE_URL: server.url,
  OUTFALL_DATA_DIR: await scratchFolder('fixture'),
  OUTFALL_MASTER_KEY: firstKey,
  OUTFALL_OPERATOR_TOKEN: token,
  OUTFALL_RUNTIME: 'files',
  OUTFALL_PORT: `${port}`,
};

const scene: Scene = {
  webhookUrl: `${url}/nowhere`,
  async call(route, body, headers) {
    const [method, path] = route.split(' ');
    const init = {
      method,
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${token}`, ...headers },
    };
    const response = await fetch(url + path, init);
    if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
    return (await response.json()) as Answer;
  },
  published: () => untilIdle('projector', 'config-worker'),
  async play(...endings) {
    await scene.published();
    await playAttempts(
      { service: 'restart-worker', postgres, db, logger, metrics: createMetrics() },
      endings,
    );
  },
};

const WITHOUT_RESTARTS = ['api', 'projector', 'config-worker', 'notifier'];
await serving(WITHOUT_RESTARTS, () => tellOfTrouble(scene));
execFileSync(process.execPath, [BIN, 'recover', '--yes'], { env: settings });
Object.assign(settings, { OUTFALL_MASTER_KEY: masterKey, OUTFALL_PREVIOUS_MASTER_KEY: firstKey });
const expected = await serving(WITHOUT_RESTARTS, () => tellOfATenant(scene));
await serving(undefined, async () => {
  const settled = (): Promise<void> => untilIdle('projector', 'config-worker', 'restart-worker');
  await settled();
  await scene.call('POST /v1/orgs/acme/secrets/LEAKED/erase');
  await scene.call('POST /v1/key/rotate');
  await settled();
  await scene.call('POST /v1/replay/rebuild');
  await until(async () => (await scene.call('GET /v1/replay/rebuild')).state === 'completed');
});
// The dump catches this save in its quiet period.
Object.assign(settings, { OUTFALL_DEBOUNCE_MS: '3600000' });
const checkpoint = await serving(['api', 'projector'], async () => {
  await scene.call('PATCH /v1/orgs/acme/dbs/orders/secrets', { set: LAST_SAVE });
  await until(async () => (await db.selectFrom('tasks').selectAll().execute()).length > 0);
  return scene.call('GET /v1/audit/checkpoint');
});
await addRareRows();

const { version } = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8'));
const path = join(ROOT, 'tests', 'fixtures', 'data', version);
const flags = ['--column-inserts', '--rows-per-insert=1000', '--no-owner', '--no-privileges'];
const dump = execFileSync(join(programs, 'pg_dump'), [...flags, server.url], { encoding: 'utf8' });
// Without comments, blank lines and what only psql understands.
await writeFile(`${path}.sql`, dump.replace(/^(--.*|\\(un)?restrict .*|SET transaction_timeout.*|)\n/gm, ''));
await writeFile(`${path}.json`, `${JSON.stringify({ masterKey, checkpoint, ...expected }, null, 2)}\n`);

const tables = [...dump.matchAll(/^CREATE (?:UNLOGGED )?TABLE (\S+)/gm)].map(([, name]) => name);
console.log(`Wrote ${path}.sql and .json, with ${checkpoint.position} events.`);
console.log(
  'Empty tables:',
  tables.filter((name) => !dump.includes(`INSERT INTO ${name} `)),
);
const types = eventSchema.options.map(({ shape }) => shape.type.value);
console.log(
  'Missing event types:',
  types.filter((type) => !dump.includes(`, '${type}', 'pxt://`)),
);
await postgres.close();
await server.stop();

async function serving<Result>(only: string[] | undefined, work: () => Promise<Result>): Promise<Result> {
  const outfall = await spawnOutfall(BIN, settings, only);
  return work().finally(() => outfall.stop());
}

async function until(holds: () => Promise<boolean>): Promise<void> {
  const signal = AbortSignal.timeout(30_000);
  while (!(await holds())) await sleep(50, undefined, { signal });
}

function untilIdle(...names: string[]): Promise<void> {
  return until(async () => {
    const { consumers } = await client.status(FLEET_URI);
    return consumers.every(({ name, lag, tasks }) => !names.includes(name) || lag + tasks === 0);
  });
}

/** A server takes a snapshot only after 1,000 events, and a notice ends with its trouble. */
async function addRareRows(): Promise<void> {
  const { stream } = await db.selectFrom('token_hashes').select('stream').executeTakeFirstOrThrow();
  const { state, head } = await new Aggregates('api').load(db, stream);
  const snapshot = { version: head.version, hash: head.hash, state: JSON.stringify(toSnapshot(state)) };
  await db
    .insertInto('snapshots')
    .values({ stream, owner: 'api', format: SNAPSHOT_FORMAT, ...snapshot })
    .execute();
  const longAgo = new Date(0);
  await db
    .insertInto('notices')
    .values({ service: 'relay', message: 'Over.', expires_at: longAgo })
    .execute();
  // So that they are due on a machine whose clock is behind this one's.
  await db.updateTable('tasks').set({ due_at: longAgo }).execute();
}
