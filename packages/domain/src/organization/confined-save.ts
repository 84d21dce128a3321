import { isDeepStrictEqual } from 'node:util';
import {
  credentialKeys,
  holdsCredential,
  keepsApproval,
  recipientsOf,
  refuseWithheld,
  resolveBackends,
  withheldKeys,
} from '../backends/index.ts';
import type { Entry, Layers, Project } from '../entry.ts';
import { Refusal } from '../refusal.ts';
import type { Assignment, Edit } from './edit.ts';
import type { Database, Scope } from './state.ts';

/** An endpoint that differs from a wider token's only in its path still names that token's place. */
export function withApprovals<E extends Edit>(edit: E, { secrets }: Scope): E {
  const set = edit.set.map((given) => {
    const entry = secrets.get(given.key);
    const isApproved = given.confined && keepsApproval(given.setting, entry?.setting, entry?.confined);
    return isApproved ? { ...given, confined: undefined } : given;
  });
  return { ...edit, set };
}

/**
 * Completes the part of an edit that has new values, given the layers that this part leads to. A wider token's
 * credential is tied to where wider tokens have pointed the backend. And a database's token that gives a withheld
 * credential again knows it, so that is a change, although the value is the same.
 */
export function withRecipients(
  edit: Edit,
  changed: readonly Assignment[],
  database: Database,
  after: Layers,
): Assignment[] {
  const { secrets, workloads } = database;
  const isWithheld = (key: string): boolean =>
    [{}, ...projectsOf(database)].some((project) => withheldKeys({ ...after, project }).includes(key));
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
 * A wider token's credential must not stop a backend that a database's token has pointed elsewhere. That holds
 * for a client that writes one key at a time too, since it can confirm the endpoint first.
 */
export function refuseStopping(
  database: Database,
  before: Layers,
  after: Layers,
  keys: readonly string[],
): void {
  if (!keys.some(holdsCredential)) return;
  for (const project of projectsOf(database))
    refuseWithheld({ ...before, project }, { ...after, project }, keys);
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

/** Each distinct one. A database that is yet to be created has an empty one. */
function projectsOf({ workloads }: Database): Project[] {
  const projects = new Map(workloads.map(({ project }) => [JSON.stringify(project), project]));
  return projects.size > 0 ? [...projects.values()] : [{}];
}
