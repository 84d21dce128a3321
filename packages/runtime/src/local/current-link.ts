import { readlink, rename, rm, symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { draftOf, flush, namesIn, tolerating } from '@outfall/disk';
import { flushRevision, REVISIONS } from './stored-revisions.ts';
import { ancestorsOf, type WorkloadFolder } from './workload-folder.ts';

// `current` reads workload-ID/request-N/REVISION, where request-N is an alias of the revisions' folder. So its
// text changes exactly once per restart, also one that keeps the revision: a supervisor watches nothing else.

/** One start of a pod. */
export interface Launch {
  readonly revision: string;
  readonly request: number;
}

export function isSameLaunch(a: Launch | undefined, b: Launch): boolean {
  return a?.revision === b.revision && a.request === b.request;
}

/** Undefined also where the link is a namesake's. */
export async function readCurrent(folder: WorkloadFolder): Promise<Launch | undefined> {
  const { id, launch } = (await readLink(folder)) ?? {};
  return id === folder.id ? launch : undefined;
}

export async function switchCurrent(folder: WorkloadFolder, launch: Launch): Promise<void> {
  const isFirst = (await readCurrent(folder)) === undefined;
  await tolerating(symlink(REVISIONS, join(folder.path, aliasOf(launch))), 'EEXIST');
  await Promise.all([
    flushRevision(folder, launch.revision),
    flush(folder.path, ...(isFirst ? [...ancestorsOf(folder), folder.dataDir] : [])),
  ]);
  const draft = draftOf(join(folder.path, 'current'));
  await symlink(join(basename(folder.path), aliasOf(launch), launch.revision), draft);
  await rename(draft, linkOf(folder));
  await flush(folder.home);
}

/** Takes away the workload's link, or one that an earlier namesake left. */
export async function dropCurrent(folder: WorkloadFolder): Promise<void> {
  const link = await readLink(folder);
  if (link === undefined || link.id > folder.id) return;
  await rm(linkOf(folder), { force: true });
  await tolerating(flush(folder.home), 'ENOENT');
}

export async function deleteAliasesExcept(folder: WorkloadFolder, keep: readonly Launch[]): Promise<void> {
  const kept = keep.map(aliasOf);
  for (const name of await namesIn(folder.path)) {
    if (name.startsWith('request-') && !kept.includes(name))
      await rm(join(folder.path, name), { force: true });
  }
}

async function readLink(folder: WorkloadFolder): Promise<{ id: string; launch: Launch } | undefined> {
  const text = await tolerating(readlink(linkOf(folder)), 'ENOENT');
  const [, id, request, revision] = /^workload-(.+)\/request-(\d+)\/(.+)$/.exec(text ?? '') ?? [];
  return id && revision ? { id, launch: { revision, request: Number(request) } } : undefined;
}

function linkOf(folder: WorkloadFolder): string {
  return join(folder.home, 'current');
}

function aliasOf(launch: Launch): string {
  return `request-${launch.request}`;
}
