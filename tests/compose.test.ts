import { execFile } from 'node:child_process';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { COLLECTOR_IMAGE } from '@outfall/collector-binary';
import { runApplication } from '@outfall/testkit/application';
import { freePort } from '@outfall/testkit/free-port';
import { composeCommand } from '@outfall/testkit/installed';
import { sharedBrokers } from '@outfall/testkit/kafka';
import { spawnOutfall } from '@outfall/testkit/outfall-process';
import { available } from '@outfall/testkit/parts';
import { createDatabase } from '@outfall/testkit/postgres';
import { scratchFolder } from '@outfall/testkit/server-process';
import pg from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BIN, eventually, Outfall, SERVICES } from './fixtures/outfall.ts';

const ROOT = join(import.meta.dirname, '..');
const run = (program, args, env) => promisify(execFile)(program, args, { cwd: ROOT, env });
const dockerfile = await readFile(join(ROOT, 'deploy/Dockerfile'), 'utf8');

test('the image holds the collector release that configs are rendered for', () => {
  expect(dockerfile).toContain(`FROM ${COLLECTOR_IMAGE} AS collector`);
});

test('the image holds every folder that the npm package does', async () => {
  const { files } = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8'));
  const copied = [...dockerfile.matchAll(/^COPY .* (\S+)$/gm)].map(([, target]) => target);
  expect(copied).toEqual(expect.arrayContaining(files));
});

describe.skipIf(!available('compose'))('the compose file', () => {
  let services = {};
  beforeAll(async () => {
    const [program, ...args] = composeCommand();
    ({ services } = JSON.parse((await run(program, [...args, 'config', '--format=json'])).stdout));
  });

  test('publishes the API alone, on loopback', () => {
    expect(Object.values(services).flatMap(({ ports = [] }) => ports)).toMatchObject([
      { host_ip: '127.0.0.1', target: 4680 },
    ]);
  });

  test('names files in place of credentials', () => {
    const names = Object.values(services).flatMap(({ environment = {} }) => Object.keys(environment));
    const credentials = names.filter((name) => /PASSWORD|TOKEN|KEY|DATABASE_URL/.test(name));
    expect(credentials).toContain('POSTGRES_PASSWORD_FILE');
    expect(credentials.filter((name) => !name.endsWith('_FILE'))).toEqual([]);
  });

  test.skipIf(!['postgres', 'kafka', 'collector'].every(available))(
    'carries a save to a restart and reads a span back, with its commands run as plain processes',
    { timeout: 120_000 },
    async () => {
      const folder = await scratchFolder('compose');
      const server = (await createDatabase()).url;
      const hosts = { 'postgres:5432': new URL(server).host, 'kafka:9092': (await sharedBrokers()).join() };
      const imageEnv = [...dockerfile.match(/^ENV .*/m)[0].matchAll(/(\w+)=(\S+)/g)].map((m) => m.slice(1));

      /** A container sees only the volumes that it mounts. Any other path is its own, and leads nowhere. */
      function container(name) {
        const { command, environment = {}, volumes = [] } = services[name];
        const local = (text) => {
          const volume = volumes.find(({ target }) => text.startsWith(target));
          if (volume) return text.replace(volume.target, join(folder, volume.source));
          return text.startsWith('/') ? join('/dev/null', name, text) : (hosts[text] ?? text);
        };
        const env = [...imageEnv, ...Object.entries(environment)].map(([key, value]) => [key, local(value)]);
        return { args: command?.slice(1).map(local), env: Object.fromEntries(env) };
      }
      for (const volume of ['credentials', 'data']) await mkdir(join(folder, volume));

      await run(process.execPath, container('credentials').args);
      await initializePostgres(server, container('postgres').env);
      // A second `up` must keep the password that Postgres was given.
      await run(process.execPath, container('credentials').args);
      await run(process.execPath, [BIN, ...container('migrate').args], container('migrate').env);

      const outfall = new Outfall();
      onTestFinished(() => outfall.stop());
      await Promise.all(
        SERVICES.map(async (name) => {
          const { args, env } = container(name);
          expect(args).toEqual(['serve', '--only', name]);
          const port = `${await freePort()}`;
          const started = await spawnOutfall(BIN, { ...env, OUTFALL_HOST: '127.0.0.1', OUTFALL_PORT: port }, [
            name,
          ]);
          outfall.processes.push(started);
          if (name === 'api') outfall.url = started.url;
          const [, , ...check] = services[name].healthcheck.test;
          await run(
            process.execPath,
            check.map((word) => word.replace('4680', port)),
          );
        }),
      );
      outfall.token = await readFile(container('api').env.OUTFALL_OPERATOR_TOKEN_FILE, 'utf8');

      const db = `${await outfall.organization('orders')}:orders`;
      await outfall.save(db, { REGION: 'eu' });
      expect(await outfall.restarts(db)).toEqual([1]);
      const { otlp } = await outfall.workload(db);
      const { errors } = await runApplication({ OTEL_EXPORTER_OTLP_ENDPOINT: otlp.http }, { errors: 1 });
      await eventually(async () =>
        expect((await outfall.get(db, `/spans?trace=${errors[0]}`)).items).toHaveLength(2),
      );
    },
  );
});

/** What the Postgres image does on its first start. */
async function initializePostgres(url, { POSTGRES_USER: user, POSTGRES_PASSWORD_FILE: file }) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`create role ${user} login password '${await readFile(file, 'utf8')}'`);
  await client.query(`create database ${user} owner ${user}`);
  await client.end();
}
