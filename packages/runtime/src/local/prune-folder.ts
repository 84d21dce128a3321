import { aliasesIn, deleteAliasesExcept, readCurrent } from './current-link.ts';
import { readIntent } from './stored-intent.ts';
import { deleteRevisionsExcept } from './stored-revisions.ts';
import type { WorkloadFolder } from './workload-folder.ts';

/** Keeps the revisions named, the one that runs and the one that is about to. */
export async function pruneFolder(
  folder: WorkloadFolder,
  keep: readonly string[],
  gate?: string,
): Promise<void> {
  // Listed first, so that none is among them which a newer attempt makes meanwhile.
  const aliases = aliasesIn(folder);
  const [current, intent] = [readCurrent(folder), readIntent(folder)];
  const inUse = [...(current ? [current] : []), ...(intent?.state === 'running' ? [intent] : [])];
  deleteAliasesExcept(folder, aliases, inUse, gate);
  await deleteRevisionsExcept(folder, [...keep, ...inUse.map((launch) => launch.revision)], gate);
}
