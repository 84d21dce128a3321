import type { Entry, Layers } from '../entry.ts';
import { Refusal } from '../refusal.ts';
import { BUILTIN_BACKEND } from './backend.ts';
import { findConflicts } from './conflicts.ts';
import { destinationsOf } from './destinations.ts';
import { isBackendKey, isSharedRatio, parseKey } from './keys.ts';
import { gatherSettings } from './settings.ts';

const MAX_BACKENDS = 10;

/** Refuses a save to the database, or to the organization where `after` has no database. */
export function checkBackends(before: Layers, after: Layers, changedKeys: readonly string[]): void {
  if (!changedKeys.some(isBackendKey)) return;
  const count = countBackends(after.database ?? after.organization);
  if (count > MAX_BACKENDS && count > countBackends(before.database ?? before.organization)) {
    throw new Refusal(
      'limit_exceeded',
      `A scope holds at most ${MAX_BACKENDS} backends, and this save would make ${count}. Remove one first.`,
    );
  }
  // A client that writes one key at a time has to pass through states that cannot work.
  if (changedKeys.length > 1) refuseOwnConflicts(after, new Set(changedKeys));
}

/** An empty value switches something off, and takes up no place. */
function countBackends(scope: ReadonlyMap<string, Entry>): number {
  const names = new Set<string>();
  for (const [key, { setting }] of scope) {
    const parsed = setting ? parseKey(key) : undefined;
    if (parsed && parsed.backend !== BUILTIN_BACKEND && !isSharedRatio(parsed)) names.add(parsed.backend);
  }
  return names.size;
}

function refuseOwnConflicts(layers: Layers, changed: ReadonlySet<string>): void {
  const scope = layers.database ? 'db' : 'org';
  for (const [name, settings] of gatherSettings(layers)) {
    for (const conflict of findConflicts(name, settings, destinationsOf(settings))) {
      const present = conflict.between.filter((setting) => setting !== undefined);
      const keys = [...present.map(({ key }) => key), ...(conflict.missingKeys ?? [])];
      if (present.every(({ source }) => source === scope) && keys.some((key) => changed.has(key))) {
        throw new Refusal('invalid', conflict.problem);
      }
    }
  }
}
