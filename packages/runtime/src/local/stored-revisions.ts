import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { draftOf, flush, namesIn, PRIVATE_FILE, PRIVATE_FOLDER, tolerating } from '@outfall/disk';
import type { Revision } from '../runtime.ts';
import type { WorkloadFolder } from './workload-folder.ts';

export const REVISIONS = 'revisions';
const COLLECTOR = 'collector.json';
const ENVIRONMENT = 'env.json';

export function collectorConfigPath(folder: WorkloadFolder, revision: string): string {
  return join(folder.path, REVISIONS, revision, COLLECTOR);
}

/** Flushes nothing, since that would dominate a large fan-out. A revision is flushed when it becomes current. */
export async function storeRevision(folder: WorkloadFolder, revision: Revision): Promise<void> {
  // A prune, or a namesake's removal, can take the folders away under the first try.
  await write(folder, revision).catch(() => write(folder, revision));
}

/** A power cut can tear a revision that was never current, so its files have to parse. */
export async function hasRevision(folder: WorkloadFolder, revision: string): Promise<boolean> {
  const texts = filesOf(folder, revision).map((path) => tolerating(readFile(path, 'utf8'), 'ENOENT'));
  return (await Promise.all(texts)).every(isJson);
}

export async function flushRevision(folder: WorkloadFolder, revision: string): Promise<void> {
  const revisions = join(folder.path, REVISIONS);
  await flush(...filesOf(folder, revision), join(revisions, revision), revisions);
}

/** Also deletes the drafts that a crash left, as they hold credentials too. */
export async function deleteRevisionsExcept(folder: WorkloadFolder, keep: readonly string[]): Promise<void> {
  const revisions = join(folder.path, REVISIONS);
  for (const name of await namesIn(revisions)) {
    if (!keep.some((revision) => name.startsWith(revision))) await discard(join(revisions, name));
  }
}

async function write(folder: WorkloadFolder, revision: Revision): Promise<void> {
  const path = join(folder.path, REVISIONS, revision.id);
  const draft = draftOf(path);
  const environment = Object.fromEntries(
    [...revision.environment].map(([key, value]) => [key, value.reveal()]),
  );
  await mkdir(draft, { recursive: true, mode: PRIVATE_FOLDER });
  try {
    await writeFile(join(draft, COLLECTOR), revision.collector.reveal(), { mode: PRIVATE_FILE });
    await writeFile(join(draft, ENVIRONMENT), JSON.stringify(environment, null, 2), { mode: PRIVATE_FILE });
    await rename(draft, path);
  } catch (error) {
    await discard(draft);
    if (await hasRevision(folder, revision.id)) return;
    if ((error as NodeJS.ErrnoException).code === 'ENOTEMPTY') await discard(path);
    throw error;
  }
}

/** Renames first, so that nobody finds half a folder under its name. */
async function discard(path: string): Promise<void> {
  const discarded = draftOf(join(path, '..', 'discarded'));
  await tolerating(rename(path, discarded), 'ENOENT');
  await rm(discarded, { recursive: true, force: true });
}

function filesOf(folder: WorkloadFolder, revision: string): string[] {
  return [COLLECTOR, ENVIRONMENT].map((name) => join(folder.path, REVISIONS, revision, name));
}

function isJson(text = ''): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
