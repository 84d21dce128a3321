import { relative, sep } from 'node:path';
import { formatUri } from '@outfall/domain';
import { readIntent } from './local/stored-intent.ts';
import { isSuperseded, storedFolders } from './local/workload-folder.ts';
import type { Holding } from './runtime.ts';

/** Every workload that the data folder has an intent for. It changes nothing, and needs no running server. */
export async function localHoldings(dataDir: string): Promise<Holding[]> {
  const holdings: Holding[] = [];
  for (const folder of storedFolders(dataDir)) {
    const intent = readIntent(folder);
    if (!intent || isSuperseded(folder)) continue;
    const [, organization, database, , service] = relative(dataDir, folder.home).split(sep);
    holdings.push({ workloadId: folder.id, uri: formatUri({ organization, database, service }), intent });
  }
  return holdings;
}
