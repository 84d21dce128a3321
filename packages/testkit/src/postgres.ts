import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chown, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from './free-port.ts';
import { dockerAnswers, postgresPrograms } from './installed.ts';
import { type Restartable, scratchFolder, serverProcess } from './server-process.ts';
import { sharedAddress } from './shared-servers.ts';

const IMAGE = 'postgres:15-alpine';
const NOBODY = 65_534;

export interface PostgresServer extends Restartable {
  /** Of the superuser and the database `postgres`. */
  readonly url: string;
}

export interface TestDatabase {
  readonly url: string;
  drop(): Promise<void>;
}

interface Launch {
  readonly port: number;
  readonly password: string;
  readonly flags: string[];
}

/** An empty database on the given server, by default the one that the whole run shares. */
export async function createDatabase(server?: Pick<PostgresServer, 'url'>): Promise<TestDatabase> {
  const serverUrl = server?.url ?? (await sharedAddress('postgres'));
  const name = `test_${randomBytes(8).toString('hex')}`;
  await execute(serverUrl, `create database ${name}`);
  return {
    url: new URL(`/${name}`, serverUrl).href,
    drop: () => execute(serverUrl, `drop database if exists ${name} with (force)`),
  };
}

/**
 * A server of the caller's own. It ends with this process at the latest, and its data is then removed. A `local` one
 * is never in a container, so that the caller can reach its files.
 */
export async function startPostgres({ fsync = true, local = false } = {}): Promise<PostgresServer> {
  const launch = {
    port: await freePort(),
    password: randomBytes(16).toString('hex'),
    flags: ['-c', `fsync=${fsync}`, '-c', 'max_connections=400'],
  };
  return !local && dockerAnswers() ? inContainer(launch) : onThisMachine(launch);
}

async function inContainer(launch: Launch): Promise<PostgresServer> {
  const { PostgreSqlContainer } = await import('@testcontainers/postgresql');
  const { serverContainer } = await import('./server-container.ts');
  const container = await new PostgreSqlContainer(IMAGE)
    .withUsername('postgres')
    .withPassword(launch.password)
    .withDatabase('postgres')
    .withCommand(['postgres', ...launch.flags])
    .withExposedPorts({ container: 5432, host: launch.port })
    .start();
  const url = container.getConnectionUri();
  return { url, ...(await serverContainer(container, () => answers(url))) };
}

async function onThisMachine({ port, password, flags }: Launch): Promise<PostgresServer> {
  const programs = postgresPrograms();
  if (!programs) throw new Error('No Postgres was found. Start Docker, or run .ci/install-postgres.');

  const folder = await scratchFolder('postgres');
  // Postgres refuses to run as root.
  const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (owner) await chown(folder, owner.uid, owner.gid);
  const options = { ...owner, cwd: folder, env: { LC_ALL: 'C', PGDATA: join(folder, 'data') } };

  await writeFile(join(folder, 'password'), password);
  await promisify(execFile)(
    join(programs, 'initdb'),
    ['--username=postgres', '--pwfile=password', '--auth=scram-sha-256', '--encoding=UTF8', '--no-sync'],
    options,
  );

  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  const server = serverProcess({
    command: [join(programs, 'postgres'), '-h', '127.0.0.1', '-p', `${port}`, '-k', '', ...flags],
    options,
    signals: { stop: 'SIGINT', crash: 'SIGQUIT' },
    ready: () => answers(url),
  });
  await server.start();
  return { url, ...server };
}

function answers(url: string): Promise<boolean> {
  return execute(url, 'select 1').then(
    () => true,
    () => false,
  );
}

async function execute(url: string, statement: string): Promise<void> {
  const client = new pg.Client(url);
  try {
    await client.connect();
    await client.query(statement);
  } finally {
    await client.end();
  }
}
