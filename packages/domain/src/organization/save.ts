import { checkBackends, holdsCredential, isBackendKey, steersRequests } from '../backends/index.ts';
import type { Entry, Layers } from '../entry.ts';
import type { Change } from '../events/changes.ts';
import { Refusal } from '../refusal.ts';
import { formatUri } from '../uri.ts';
import { refuseStopping, refuseUncovering, withApprovals, withRecipients } from './confined-save.ts';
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

/** The part of a save that changes something, or nothing if none does. `next` is the version that it would get. */
export function saveSecrets(
  state: State,
  address: OrganizationAddress,
  requested: Save,
  next: number,
  stored: StoredValues,
): Change<'outfall.secrets.changed.v1'> | undefined {
  const { organization, database } = findScope(state, address);
  const scope = database ?? organization;
  const save = database ? withApprovals(requested, database) : requested;
  const subject = formatUri(address);
  const version = versionOf(organization, database);
  if (save.ifVersion && !save.ifVersion.includes(version)) {
    throw new Refusal(
      'stale_version',
      `${subject} has changed and is now at version ${version}. Read it again.`,
    );
  }

  const unset = save.unset.filter((key) => scope.secrets.has(key));
  const layersWith = (assignments: readonly Assignment[]): Layers => {
    const { secrets } = withSecrets(scope, { set: assignments.map(publicPart), unset }, next);
    return database ? { organization: organization.secrets, database: secrets } : { organization: secrets };
  };
  const changed = save.set.filter((given) => changes(given, scope.secrets.get(given.key), stored));
  const set =
    database && save.set.some(({ key }) => holdsCredential(key))
      ? withRecipients(save, changed, database, layersWith(changed))
      : changed;
  if (set.length + unset.length === 0) return undefined;

  const sizes = new Map<string, number>();
  for (const [key, entry] of scope.secrets) sizes.set(key, stored.bytes(entry));
  for (const key of unset) sizes.delete(key);
  for (const { key, bytes } of set) sizes.set(key, bytes);
  checkScopeSize(sizes);

  const data = {
    databaseId: database?.id,
    database: database?.name,
    set: set.map(publicPart),
    unset,
    apply: save.apply,
    previous: previousSettings(scope, changedKeys({ set, unset })),
    ...save.origin,
  };
  const backendKeys = changedKeys(save).filter(isBackendKey);
  if (backendKeys.length > 0) {
    const [before, after] = [layersOf(organization, database), layersWith(set)];
    checkBackends(before, after, backendKeys);
    if (database && !save.confined && !save.origin)
      refuseStopping(database, before, after, changedKeys({ set, unset: [] }));
    if (save.confined && unset.length > 0) refuseUncovering(after, unset);
  }
  return { type: 'outfall.secrets.changed.v1', subject, data };
}

function publicPart({ key, setting, confined, savedFor }: Assignment): Omit<Assignment, 'value' | 'bytes'> {
  return { key, setting, confined, savedFor };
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
  if (!entry || !stored.equals(entry, assignment)) return true;
  return entry.confined === true && !assignment.confined && steersRequests(assignment.key);
}
