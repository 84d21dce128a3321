import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { manifestPath } from './manifest.ts';
import { COLLECTOR_VERSION } from './release.ts';

/** Named after the manifest too, so that a build which lacks a newly added component is never used. */
export async function cachedPath(): Promise<string> {
  const digest = createHash('sha256')
    .update(await readFile(manifestPath()))
    .digest('hex');
  const { cache } = envPaths('outfall', { suffix: '' });
  return join(cache, 'collector', `otelcol-${COLLECTOR_VERSION}-${digest.slice(0, 12)}`);
}
