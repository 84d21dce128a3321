import { mkdtempSync, rmSync } from 'node:fs';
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
    if (gate) rmSync(gate, { recursive: true, force: true });
  }
  return isNewest();
}

export function closeGatesBefore(folder: WorkloadFolder, attempt: number): void {
  for (const name of namesIn(folder.path)) {
    if (Number(/^gate-(\d+)-/.exec(name)?.[1]) < attempt) discard(join(folder.path, name));
  }
}
