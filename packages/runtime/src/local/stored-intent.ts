import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { flush, namesIn, PRIVATE_FOLDER, replaceFile, tolerating } from '@outfall/disk';
import type { Intent } from '../runtime.ts';
import { isSuperseded, type WorkloadFolder } from './workload-folder.ts';

// Each attempt has a file of its own and the highest counts. So a late writer, even in another process,
// cannot replace a newer intent, and no lock is needed.

export async function readIntent(folder: WorkloadFolder): Promise<Intent | undefined> {
  for (;;) {
    const attempts = await attemptsIn(folder);
    if (attempts.length === 0) return undefined;
    const text = await tolerating(readFile(pathOf(folder, Math.max(...attempts)), 'utf8'), 'ENOENT');
    if (text !== undefined) return JSON.parse(text) as Intent;
  }
}

/** Ignores an intent that is out of date, or that would bring back a removed workload's folder to run it. */
export async function storeIntent(folder: WorkloadFolder, intent: Intent): Promise<void> {
  const stored = await readIntent(folder);
  if (stored && (stored.attempt > intent.attempt || isDeepStrictEqual(stored, intent))) return;
  if (await isSuperseded(folder)) return;
  if (intent.state === 'stopped') await mkdir(folder.path, { recursive: true, mode: PRIVATE_FOLDER });
  await tolerating(write(folder, intent), 'ENOENT');
}

async function write(folder: WorkloadFolder, intent: Intent): Promise<void> {
  await replaceFile(pathOf(folder, intent.attempt), JSON.stringify(intent), { flush: true });
  await flush(folder.path);
  for (const attempt of await attemptsIn(folder)) {
    if (attempt < intent.attempt) await rm(pathOf(folder, attempt), { force: true });
  }
}

async function attemptsIn(folder: WorkloadFolder): Promise<number[]> {
  return (await namesIn(folder.path))
    .flatMap((name) => /^intent-(\d+)\.json$/.exec(name)?.[1] ?? [])
    .map(Number);
}

function pathOf(folder: WorkloadFolder, attempt: number): string {
  return join(folder.path, `intent-${attempt}.json`);
}
