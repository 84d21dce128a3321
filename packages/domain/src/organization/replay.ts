import type { Entry } from '../entry.ts';
import type { Change } from '../events/changes.ts';
import { Refusal } from '../refusal.ts';
import type { Scope } from './state.ts';

/** What it takes to bring some keys back to what they were. */
export interface Undoing {
  readonly set: readonly (readonly [string, Entry])[];
  readonly unset: readonly string[];
}

/** `stands` tells whether an entry has the value that the save gave its key. `before` is the scope just before it. */
export function undoSave(
  scope: Scope,
  { set, unset }: Change<'outfall.secrets.changed.v1'>['data'],
  stands: (key: string, entry: Entry) => boolean,
  before: ReadonlyMap<string, Entry>,
): Undoing {
  const keys = set.map(({ key }) => key);
  const changedAgain = [
    ...keys.filter((key) => {
      const entry = scope.secrets.get(key);
      return !entry || !stands(key, entry);
    }),
    ...unset.filter((key) => scope.secrets.has(key)),
  ];
  if (changedAgain.length > 0) {
    throw new Refusal(
      'conflict',
      `${changedAgain.join(', ')} changed again since. Revert the later change first, or restore to an earlier point.`,
    );
  }
  return undo(scope, [...keys, ...unset], before);
}

export function undoAll(scope: Scope, then: ReadonlyMap<string, Entry>): Undoing {
  return undo(scope, [...new Set([...scope.secrets.keys(), ...then.keys()])], then);
}

function undo({ secrets }: Scope, keys: readonly string[], then: ReadonlyMap<string, Entry>): Undoing {
  return {
    set: keys.flatMap((key) => {
      const entry = then.get(key);
      return entry && entry.version !== secrets.get(key)?.version ? [[key, entry] as const] : [];
    }),
    unset: keys.filter((key) => !then.has(key)),
  };
}
