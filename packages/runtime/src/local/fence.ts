import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { discard, namesIn } from '@outfall/disk';
import type { Intent } from '../runtime.ts';
import { readIntent } from './stored-intent.ts';
import type { WorkloadFolder } from './workload-folder.ts';

// A worker can freeze between reading an intent and acting on it. So it switches and prunes only by a path through
// a gate, a folder that it made before it last read the intent, and that any newer attempt takes away first.

/** Answers with whether the intent is still the newest. If not, `change` has had no effect after a newer one's. */
export async function whileNewest(
  folder: WorkloadFolder,
  intent: Intent,
  change: (gate: string) => Promise<void>,
): Promise<boolean> {
  const isNewest = (): boolean => isDeepStrictEqual(readIntent(folder), intent);
  let gate: string | undefined;
  try {
    gate = mkdtempSync(join(folder.path, `gate-${intent.attempt}-`));
    if (isNewest()) await change(gate);
  } catch (error) {
    if (isNewest()) throw error;
  } finally {
    if (gate) await rm(gate, { recursive: true, force: true });
  }
  return isNewest();
}

export async function closeGatesBefore(folder: WorkloadFolder, attempt: number): Promise<void> {
  const older = namesIn(folder.path).filter((name) => Number(/^gate-(\d+)-/.exec(name)?.[1]) < attempt);
  await Promise.all(older.map((name) => discard(join(folder.path, name))));
}
