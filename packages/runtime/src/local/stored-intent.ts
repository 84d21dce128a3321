import { mkdirSync } from 'node:fs';
import { unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { flush, namesIn, PRIVATE_FOLDER, replaceFile, textIn, tolerating } from '@outfall/disk';
import type { Intent } from '../runtime.ts';
import { isSuperseded, type WorkloadFolder } from './workload-folder.ts';

// Each attempt has a file of its own and the highest counts. So a late writer, even in another process,
// cannot replace a newer intent, and no lock is needed.

export function readIntent(folder: WorkloadFolder): Intent | undefined {
  for (;;) {
    const attempts = attemptsIn(folder);
    if (attempts.length === 0) return undefined;
    const text = textIn(pathOf(folder, Math.max(...attempts)));
    if (text !== undefined) return JSON.parse(text) as Intent;
  }
}

/** Ignores an intent that is out of date, or that would bring back a removed workload's folder to run it. */
export async function storeIntent(folder: WorkloadFolder, intent: Intent): Promise<void> {
  const stored = readIntent(folder);
  if (stored && (stored.attempt > intent.attempt || isDeepStrictEqual(stored, intent))) return;
  if (isSuperseded(folder)) return;
  if (intent.state === 'stopped') mkdirSync(folder.path, { recursive: true, mode: PRIVATE_FOLDER });
  await tolerating(write(folder, intent), 'ENOENT');
}

async function write(folder: WorkloadFolder, intent: Intent): Promise<void> {
  await replaceFile(pathOf(folder, intent.attempt), JSON.stringify(intent), { flush: true });
  await flush(folder.path);
  for (const attempt of attemptsIn(folder)) {
    if (attempt < intent.attempt) await tolerating(unlink(pathOf(folder, attempt)), 'ENOENT');
  }
}

function attemptsIn(folder: WorkloadFolder): number[] {
  return namesIn(folder.path)
    .flatMap((name) => /^intent-(\d+)\.json$/.exec(name)?.[1] ?? [])
    .map(Number);
}

function pathOf(folder: WorkloadFolder, attempt: number): string {
  return join(folder.path, `intent-${attempt}.json`);
}
