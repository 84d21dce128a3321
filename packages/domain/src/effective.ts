import type { Entry, Layers } from './entry.ts';

export interface Effective extends Entry {
  readonly scope: 'org' | 'db';
}

/** Each key with the entry that wins, and whose it is. */
export function effectiveEntries({ organization, database }: Layers): Map<string, Effective> {
  const entries = new Map<string, Effective>();
  for (const [key, entry] of organization) entries.set(key, { ...entry, scope: 'org' });
  for (const [key, entry] of database ?? []) entries.set(key, { ...entry, scope: 'db' });
  return entries;
}
