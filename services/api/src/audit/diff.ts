import { isDeepStrictEqual } from 'node:util';
import type { Diff } from '@outfall/contract';
import {
  type BackendView,
  type Effective,
  effectiveEntries,
  type Layers,
  resolveBackends,
  viewOf,
} from '@outfall/domain';
import { readValueFacts, type ValueRef, valueId } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';

export type ScopeIdOf = Readonly<Record<Effective['scope'], string>>;

/** A key that was changed and changed back does not differ, unless the old value is erased and cannot be compared. */
export async function diffLayers(
  db: Db,
  ids: ScopeIdOf,
  from: Layers,
  to: Layers,
): Promise<Pick<Diff, 'keys' | 'backends'>> {
  const refsOf = (key: string, ...entries: (Effective | null)[]): ValueRef[] =>
    entries.flatMap((entry) => (entry ? [{ scopeId: ids[entry.scope], key, version: entry.version }] : []));
  const moved = differing(effectiveEntries(from), effectiveEntries(to));
  const facts = await readValueFacts(
    db,
    moved.flatMap(({ name, before, after }) => refsOf(name, before, after)),
  );

  const side = (entry: Effective | null): Diff['keys'][number]['before'] =>
    entry && { scope: entry.scope, setting: entry.setting };
  const keys = moved.flatMap(({ name: key, before, after }) => {
    const [first, second] = refsOf(key, before, after).map((ref) => facts.get(valueId(ref))?.digest);
    return first !== undefined && first === second ? [] : [{ key, before: side(before), after: side(after) }];
  });
  return { keys, backends: differing(backendsOf(from), backendsOf(to)) };
}

function backendsOf(layers: Layers): Map<string, BackendView> {
  return new Map(resolveBackends(layers).map((backend) => [backend.name, viewOf(backend)]));
}

function differing<T>(
  from: ReadonlyMap<string, T>,
  to: ReadonlyMap<string, T>,
): { name: string; before: T | null; after: T | null }[] {
  return [...new Set([...from.keys(), ...to.keys()])]
    .sort()
    .map((name) => ({ name, before: from.get(name) ?? null, after: to.get(name) ?? null }))
    .filter(({ before, after }) => !isDeepStrictEqual(before, after));
}
