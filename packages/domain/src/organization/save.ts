import {
  checkBackends,
  credentialKeys,
  isBackendKey,
  resolveBackends,
  steersRequests,
} from '../backends/index.ts';
import type { Entry, Layers } from '../entry.ts';
import type { Change } from '../events/changes.ts';
import { Refusal } from '../refusal.ts';
import { formatUri } from '../uri.ts';
import type { Assignment, Edit } from './edit.ts';
import { withSecrets } from './evolve.ts';
import { changedKeys } from './impact.ts';
import type { OrganizationAddress } from './lifecycle.ts';
import { checkScopeSize } from './limits.ts';
import { findScope, layersOf, type Scope, type State, versionOf } from './state.ts';

export interface Save extends Edit {
  readonly apply: 'auto' | 'manual';
  /** Refuse the save unless the scope has one of these versions. */
  readonly ifVersion?: readonly number[];
}

/** What the log does not say of stored values. */
export interface StoredValues {
  bytes(entry: Entry): number;
  equals(entry: Entry, assignment: Assignment): boolean;
}

/** The part of a save that changes something, or nothing if none does. */
export function saveSecrets(
  state: State,
  address: OrganizationAddress,
  save: Save,
  stored: StoredValues,
): Change<'outfall.secrets.changed.v1'> | undefined {
  const { organization, database } = findScope(state, address);
  const scope = database ?? organization;
  const subject = formatUri(address);
  const version = versionOf(organization, database);
  if (save.ifVersion && !save.ifVersion.includes(version)) {
    throw new Refusal(
      'stale_version',
      `${subject} has changed and is now at version ${version}. Read it again.`,
    );
  }

  const set = save.set.filter((assignment) => changes(assignment, scope.secrets.get(assignment.key), stored));
  const unset = save.unset.filter((key) => scope.secrets.has(key));
  if (set.length + unset.length === 0) return undefined;

  const sizes = new Map<string, number>();
  for (const [key, entry] of scope.secrets) sizes.set(key, stored.bytes(entry));
  for (const key of unset) sizes.delete(key);
  for (const { key, bytes } of set) sizes.set(key, bytes);
  checkScopeSize(sizes);

  const data = {
    databaseId: database?.id,
    database: database?.name,
    set: set.map(({ key, setting, confined }) => ({ key, setting, confined })),
    unset,
    apply: save.apply,
    previous: previousSettings(scope, changedKeys({ set, unset })),
    ...save.origin,
  };
  const backendKeys = changedKeys(save).filter(isBackendKey);
  if (backendKeys.length > 0) {
    const before = layersOf(organization, database);
    const { secrets } = withSecrets(scope, data, version + 1);
    const after = database ? { ...before, database: secrets } : { organization: secrets };
    checkBackends(before, after, backendKeys);
    if (save.confined && unset.length > 0) refuseUncovering(after, unset);
  }
  return { type: 'outfall.secrets.changed.v1', subject, data };
}

/**
 * An unset leaves no entry to mark as confined. So a database's token may not unset its own credential where
 * that would send the organization's to an origin of the database's.
 */
function refuseUncovering(after: Layers, unset: readonly string[]): void {
  const uncovered = new Set(credentialKeys(resolveBackends(after)).filter((key) => unset.includes(key)));
  const confined = [...(after.database ?? [])].map(([key, entry]): [string, Entry] => [
    key,
    steersRequests(key) ? { ...entry, confined: true } : entry,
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

/** So that an event tells on its own what changed from what. */
function previousSettings({ secrets }: Scope, keys: readonly string[]): Record<string, string> | undefined {
  const settings = keys
    .map((key) => [key, secrets.get(key)?.setting])
    .filter(([, setting]) => setting !== undefined);
  return settings.length === 0 ? undefined : Object.fromEntries(settings);
}

/** An organization's admin who saves a database token's endpoint again approves it, which is a change. */
function changes(assignment: Assignment, entry: Entry | undefined, stored: StoredValues): boolean {
  return !entry || !stored.equals(entry, assignment) || (entry.confined === true && !assignment.confined);
}
