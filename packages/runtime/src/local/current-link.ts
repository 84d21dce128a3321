import { readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { draftOf, flush, namesIn, tolerating, toleratingSync } from '@outfall/disk';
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
export function readCurrent(folder: WorkloadFolder): Launch | undefined {
  const { id, launch } = readLink(folder) ?? {};
  return id === folder.id ? launch : undefined;
}

export async function switchCurrent(
  folder: WorkloadFolder,
  launch: Launch,
  gate = folder.path,
): Promise<void> {
  const isFirst = readCurrent(folder) === undefined;
  toleratingSync(() => symlinkSync(REVISIONS, join(folder.path, aliasOf(launch))), 'EEXIST');
  await Promise.all([
    flushRevision(folder, launch.revision),
    flush(folder.path, ...(isFirst ? [...ancestorsOf(folder), folder.dataDir] : [])),
  ]);
  const draft = draftOf(join(gate, 'current'));
  symlinkSync(join(basename(folder.path), aliasOf(launch), launch.revision), draft);
  renameSync(draft, linkOf(folder));
  await flush(folder.home);
}

/** Takes away the workload's link, or one that an earlier namesake left. */
export async function dropCurrent(folder: WorkloadFolder, gate?: string): Promise<void> {
  const link = readLink(folder);
  if (link === undefined || link.id > folder.id) return;
  deleteLink(linkOf(folder), gate);
  await tolerating(flush(folder.home), 'ENOENT');
}

export function aliasesIn(folder: WorkloadFolder): string[] {
  return namesIn(folder.path).filter((name) => name.startsWith('request-'));
}

export function deleteAliasesExcept(
  folder: WorkloadFolder,
  aliases: readonly string[],
  keep: readonly Launch[],
  gate?: string,
): void {
  const kept = keep.map(aliasOf);
  for (const name of aliases) {
    if (!kept.includes(name)) deleteLink(join(folder.path, name), gate);
  }
}

/** With a gate, the link is moved into it, which does nothing once the gate is gone. */
function deleteLink(path: string, gate?: string): void {
  if (gate) toleratingSync(() => renameSync(path, join(gate, basename(path))), 'ENOENT');
  else rmSync(path, { force: true });
}

function readLink(folder: WorkloadFolder): { id: string; launch: Launch } | undefined {
  const text = toleratingSync(() => readlinkSync(linkOf(folder)), 'ENOENT');
  const [, id, request, revision] = /^workload-(.+)\/request-(\d+)\/(.+)$/.exec(text ?? '') ?? [];
  return id && revision ? { id, launch: { revision, request: Number(request) } } : undefined;
}

function linkOf(folder: WorkloadFolder): string {
  return join(folder.home, 'current');
}

function aliasOf(launch: Launch): string {
  return `request-${launch.request}`;
}
