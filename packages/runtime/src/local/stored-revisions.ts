import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { discard, draftOf, flush, namesIn, PRIVATE_FILE, PRIVATE_FOLDER, textIn } from '@outfall/disk';
import type { Revision } from '../runtime.ts';
import type { WorkloadFolder } from './workload-folder.ts';

export const REVISIONS = 'revisions';
const COLLECTOR = 'collector.json';
const ENVIRONMENT = 'env.json';

export function collectorConfigPath(folder: WorkloadFolder, revision: string): string {
  return join(folder.path, REVISIONS, revision, COLLECTOR);
}

/** Flushes nothing, since that would dominate a large fan-out. A revision is flushed when it becomes current. */
export function storeRevision(folder: WorkloadFolder, revision: Revision): Promise<void> {
  // A prune, or a namesake's removal, can take the folders away under the first try.
  return write(folder, revision).catch(() => write(folder, revision));
}

/** A power cut can tear a revision that was never current, so its files have to parse. */
export function hasRevision(folder: WorkloadFolder, revision: string): boolean {
  return filesOf(folder, revision).every((path) => isJson(textIn(path)));
}

export async function flushRevision(folder: WorkloadFolder, revision: string): Promise<void> {
  const revisions = join(folder.path, REVISIONS);
  await flush(...filesOf(folder, revision), join(revisions, revision), revisions);
}

/**
 * Also deletes the drafts that a crash left, as they hold credentials too. With a gate, it reaches them by a path
 * that leads nowhere once the gate is gone.
 */
export async function deleteRevisionsExcept(
  folder: WorkloadFolder,
  keep: readonly string[],
  gate?: string,
): Promise<void> {
  const revisions = join(gate ?? folder.path, REVISIONS);
  if (gate) symlinkSync(join('..', REVISIONS), revisions);
  const unkept = namesIn(revisions).filter((name) => !keep.some((revision) => name.startsWith(revision)));
  await Promise.all(unkept.map((name) => discard(join(revisions, name))));
}

export function deleteRevisions(folder: WorkloadFolder): Promise<void> {
  return discard(join(folder.path, REVISIONS));
}

async function write(folder: WorkloadFolder, revision: Revision): Promise<void> {
  const path = join(folder.path, REVISIONS, revision.id);
  const draft = draftOf(path);
  const environment = Object.fromEntries(
    [...revision.environment].map(([key, value]) => [key, value.reveal()]),
  );
  mkdirSync(draft, { recursive: true, mode: PRIVATE_FOLDER });
  try {
    writeFileSync(join(draft, COLLECTOR), revision.collector.reveal(), { mode: PRIVATE_FILE });
    writeFileSync(join(draft, ENVIRONMENT), JSON.stringify(environment, null, 2), { mode: PRIVATE_FILE });
    renameSync(draft, path);
  } catch (error) {
    await discard(draft);
    if (hasRevision(folder, revision.id)) return;
    if ((error as NodeJS.ErrnoException).code === 'ENOTEMPTY') await discard(path);
    throw error;
  }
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
