import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { buildCollector } from './build-collector.ts';
import { cachedPath } from './cached-path.ts';
import { downloadCollector, OFFICIAL_RELEASES } from './download-collector.ts';
import { findProgram } from './find-collector.ts';
import type { Installation, InstallOptions } from './installation.ts';

/**
 * Puts the collector into the cache, unless it is there, and returns its path. Each call works in a
 * folder of its own and ends with one rename, so nobody sees half a binary and two calls may overlap.
 */
export async function installCollector(
  options: InstallOptions,
  releases = OFFICIAL_RELEASES,
): Promise<string> {
  const path = await cachedPath();
  if (await findProgram(path)) return path;

  await mkdir(dirname(path), { recursive: true });
  const folder = await mkdtemp(`${path}.installing-`);
  try {
    await rename(await obtainCollector(releases, { ...options, folder }), path);
    return path;
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function obtainCollector(releases: string, installation: Installation): Promise<string> {
  if (await findProgram('go')) {
    try {
      return await buildCollector(installation);
    } catch (error) {
      // A Go that is too old should leave nobody worse off than no Go at all.
      installation.signal?.throwIfAborted();
      installation.progress((error as Error).message);
    }
  }
  return downloadCollector(releases, installation);
}
