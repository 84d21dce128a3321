import { rm, rmdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { namesIn, tolerating } from '@outfall/disk';
import type { WorkloadRef } from '@outfall/domain';

/**
 * Where a workload is kept. Namesakes share a home, so all but `current` lies under the workload's id:
 *
 *     pods/ORG/DB/database/                 or pods/ORG/DB/services/NAME/
 *       current -> workload-ID/request-42/REVISION
 *       workload-ID/
 *         intent-7.json
 *         gate-7-RANDOM/                  only during a change
 *         request-42 -> revisions
 *         revisions/REVISION/{collector.json,env.json}
 */
export interface WorkloadFolder {
  readonly id: string;
  readonly dataDir: string;
  readonly home: string;
  readonly path: string;
}

export function workloadFolder(dataDir: string, workload: WorkloadRef): WorkloadFolder {
  const name = workload.service === undefined ? 'database' : join('services', workload.service);
  const home = resolve(dataDir, 'pods', workload.organization, workload.database, name);
  return folderAt(dataDir, home, workload.id);
}

export function storedFolders(dataDir: string): WorkloadFolder[] {
  const databases = childrenOf(childrenOf([resolve(dataDir, 'pods')]));
  const services = childrenOf(databases.map((database) => join(database, 'services')));
  const homes = [...databases.map((database) => join(database, 'database')), ...services];
  return homes.flatMap((home) => idsIn(home).map((id) => folderAt(dataDir, home, id)));
}

/** Whether the name has passed to a later workload. Ids sort by creation time. */
export function isSuperseded(folder: WorkloadFolder): boolean {
  return idsIn(folder.home).some((id) => id > folder.id);
}

/** Its own removal is on the way. As a failure, this would halt the rollout of everybody else. */
export const SUPERSEDED = {
  phase: 'idle',
  detail: 'A later workload of the same name has its folder on this machine.',
} as const;

/** The folders above the workload's own and below the data folder, innermost first. */
export function ancestorsOf(folder: WorkloadFolder): string[] {
  const ancestors = [];
  for (let path = folder.home; path !== folder.dataDir; path = dirname(path)) ancestors.push(path);
  return ancestors;
}

export async function deleteFolder(folder: WorkloadFolder): Promise<void> {
  await rm(folder.path, { recursive: true, force: true, maxRetries: 3 });
  for (const ancestor of ancestorsOf(folder)) await tolerating(rmdir(ancestor), 'ENOTEMPTY', 'ENOENT');
}

function folderAt(dataDir: string, home: string, id: string): WorkloadFolder {
  return { id, dataDir: resolve(dataDir), home, path: join(home, `workload-${id}`) };
}

function idsIn(home: string): string[] {
  return namesIn(home).flatMap((name) => /^workload-(.+)$/.exec(name)?.[1] ?? []);
}

function childrenOf(folders: string[]): string[] {
  return folders.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
}
