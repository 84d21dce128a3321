import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { cachedPath } from './cached-path.ts';
import { COLLECTOR_VERSION } from './release.ts';

/** Plain `otelcol` is not among them: that distribution has no tail sampler. */
const NAMES_ON_PATH = ['otelcol-outfall', 'otelcol-contrib'];

/**
 * The collector's absolute path: the configured one, else the cached one, else one on `PATH`.
 * A configured collector that is missing is never replaced by another.
 */
export async function findCollector(configured = process.env.OUTFALL_COLLECTOR): Promise<string | undefined> {
  if (configured) return findProgram(configured);
  return (await findProgram(await cachedPath())) ?? findOnPath();
}

export async function findProgram(nameOrPath: string): Promise<string | undefined> {
  const path = await which(nameOrPath, { nothrow: true });
  return path === null ? undefined : resolve(path);
}

async function findOnPath(): Promise<string | undefined> {
  for (const name of NAMES_ON_PATH) {
    const path = await findProgram(name);
    if (path && (await isRecent(path))) return path;
  }
  return undefined;
}

/** An older collector would refuse every config, and finding it would keep a good one from being installed. */
async function isRecent(path: string): Promise<boolean> {
  const answer = await promisify(execFile)(path, ['--version'], { timeout: 20_000 }).catch(() => undefined);
  const version = answer?.stdout.match(/\d+\.\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(COLLECTOR_VERSION, 'en', { numeric: true }) >= 0;
}
