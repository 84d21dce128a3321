import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { installedPath } from './installed.ts';
import { scratchFolder } from './server-process.ts';

const SCRIPT = fileURLToPath(new URL('pixeltable-insert.py', import.meta.url));

/**
 * Runs a real Pixeltable insert with `env` (a pod's env.json), and returns once its telemetry is sent: the
 * span `pixeltable.insert` with `pxt.num_rows`, logs, metrics, and `another.library.calls` from another scope.
 */
export async function runPixeltableInsert(env: Readonly<Record<string, string>>, rows = 3): Promise<void> {
  const home = await scratchFolder('pixeltable');
  try {
    await promisify(execFile)(installedPath('pixeltable', 'bin', 'python'), ['-I', SCRIPT, `${rows}`], {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, PIXELTABLE_HOME: home, ...env },
    });
  } finally {
    await stopPostgres(home);
  }
}

/** Pixeltable starts a Postgres in its home and leaves it running. */
async function stopPostgres(home: string): Promise<void> {
  const lock = await readFile(join(home, 'pgdata', 'postmaster.pid'), 'utf8').catch(() => undefined);
  if (lock) process.kill(Number.parseInt(lock, 10), 'SIGQUIT');
}
