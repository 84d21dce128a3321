import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import envPaths from 'env-paths';
import which from 'which';

/** A path in the user's cache folder, where the `.ci/install-*` scripts put what they fetch. */
export function installedPath(...segments: string[]): string {
  return join(envPaths('outfall', { suffix: '' }).cache, ...segments);
}

/** Whether a program is there and exits with success. */
export function runs(program: string, ...args: string[]): boolean {
  return spawnSync(program, args, { stdio: 'ignore', timeout: 20_000 }).status === 0;
}

/** The folder of `initdb` and `postgres`. The client package has `pg_config` too, so that proves nothing. */
export function postgresPrograms(): string | undefined {
  const folder = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim();
  return folder && existsSync(join(folder, 'initdb')) ? folder : undefined;
}

/** The folder of Kafka's jars, if there is also a Java to run them. */
export function kafkaJars(): string | undefined {
  const folder = installedPath('kafka-4.4.0');
  return existsSync(folder) && runs('java', '-version') ? folder : undefined;
}

export function chromiumPath(): string | undefined {
  return which.sync('chromium', { nothrow: true }) ?? undefined;
}

/** The command that runs Docker Compose. Checking a file needs no engine. */
export function composeCommand(): readonly [string, ...string[]] | undefined {
  const program = installedPath('compose', 'bin', 'docker-compose');
  if (existsSync(program)) return [program];
  return runs('docker', 'compose', 'version') ? ['docker', 'compose'] : undefined;
}

/** Asks only where Testcontainers itself would look for an engine. */
export function dockerAnswers(): boolean {
  const sockets = [
    '/var/run/docker.sock',
    join(homedir(), '.docker/run/docker.sock'),
    join(homedir(), '.docker/desktop/docker.sock'),
    join(process.env.XDG_RUNTIME_DIR ?? '/run', 'docker.sock'),
  ];
  return (Boolean(process.env.DOCKER_HOST) || sockets.some(existsSync)) && runs('docker', 'info');
}
