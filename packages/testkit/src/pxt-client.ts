import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from './free-port.ts';
import { installedPath } from './installed.ts';
import { scratchFolder } from './server-process.ts';

export interface PxtClient {
  run(...args: string[]): Promise<{ status: number | null; stdout: string; stderr: string }>;
  /** Ends the daemon that its first command started, and the daemon's Postgres. */
  stop(): Promise<void>;
}

/** The real `pxt`, with a daemon of its own, since a daemon keeps the token that it started with. */
export async function pxtClient(outfallUrl: string, token: string): Promise<PxtClient> {
  const home = await scratchFolder('pxt');
  const port = await freePort();
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    PIXELTABLE_HOME: home,
    PXT_PORT: `${port}`,
    PIXELTABLE_API_URL: `${outfallUrl}/pxt`,
    PIXELTABLE_API_KEY: token,
  };
  return {
    run: (...args) =>
      new Promise((resolve) => {
        const program = installedPath('pixeltable', 'bin', 'pxt');
        const child = execFile(program, args, { env, cwd: home }, (_error, stdout, stderr) =>
          resolve({ status: child.exitCode, stdout, stderr }),
        );
      }),
    async stop() {
      for (const file of [`pxt-daemon-${port}.pid`, 'pgdata/postmaster.pid']) {
        const pid = await readFile(join(home, file), 'utf8').catch(() => undefined);
        if (pid) process.kill(Number.parseInt(pid, 10), file.startsWith('pgdata') ? 'SIGQUIT' : 'SIGKILL');
      }
    },
  };
}
