import { isDeepStrictEqual } from 'node:util';
import {
  credentialKeys,
  holdsCredential,
  recipientsOf,
  resolveBackends,
  withheldKeys,
} from '../backends/index.ts';
import type { Entry, Layers } from '../entry.ts';
import { Refusal } from '../refusal.ts';
import type { Assignment, Edit } from './edit.ts';
import type { Database } from './state.ts';

/**
 * Completes the part of an edit that has new values, given the layers that this part leads to. A wider token's
 * credential is tied to where wider tokens have pointed the backend. And a database's token that gives a withheld
 * credential again knows it, so that is a change, although the value is the same.
 */
export function withRecipients(
  edit: Edit,
  changed: readonly Assignment[],
  { secrets, workloads }: Database,
  after: Layers,
): Assignment[] {
  const isWithheld = (key: string): boolean => {
    const projects = new Map(workloads.map(({ project }) => [JSON.stringify(project), project]));
    return [{}, ...projects.values()].some((project) => withheldKeys({ ...after, project }).includes(key));
  };
  const keys = edit.set.map(({ key }) => key);
  const isNew = new Set(changed);
  return edit.set.flatMap((given) => {
    const { key, setting } = given;
    if (!setting || !holdsCredential(key)) return isNew.has(given) ? given : [];
    const earlier = secrets.get(key)?.savedFor;
    if (edit.confined || edit.origin)
      return isNew.has(given) || (!isDeepStrictEqual(given.savedFor, earlier) && isWithheld(key))
        ? given
        : [];
    const layers = { ...after, project: workloads[0]?.project };
    return isNew.has(given) ? { ...given, savedFor: recipientsOf(layers, key, keys, earlier) } : [];
  });
}

/**
 * An unset leaves no entry to mark as confined. So a database's token may not unset its own credential where
 * that would send the organization's to an origin of the database's.
 */
export function refuseUncovering(after: Layers, unset: readonly string[]): void {
  const uncovered = new Set(credentialKeys(resolveBackends(after)).filter((key) => unset.includes(key)));
  const confined = [...(after.database ?? [])].map(([key, entry]): [string, Entry] => [
    key,
    { ...entry, confined: true },
  ]);
  for (const key of credentialKeys(resolveBackends({ ...after, database: new Map(confined) })))
    uncovered.delete(key);
  for (const key of uncovered) {
    throw new Refusal(
      'invalid',
      `Without ${key}, the organization's would go to this database's endpoint. Set it to an empty value, or unset the endpoint too.`,
    );
  }
}
