import type { Entry, Layers } from '../entry.ts';
import { Refusal } from '../refusal.ts';
import type { Secret } from '../secret.ts';
import type { Backend } from './backend.ts';
import { confinementProblem, organizationAlone, strayCredentials } from './confinement.ts';
import { noSuchBackend } from './invalid.ts';
import { canonicalKey, readBackendName } from './keys.ts';
import { credentialKeys, resolveBackends } from './resolve.ts';
import { gatherSettings } from './settings.ts';
import { readBackendValue } from './values.ts';

/** A save that has not been made, to the database if the layers have one. */
export interface UnsavedKeys {
  readonly set?: ReadonlyMap<string, Secret>;
  readonly unset?: readonly string[];
}

export interface ConnectionTestPlan {
  readonly backend: Backend;
  /** The only stored values that the test may decrypt, each from the last layer that the save leaves it in. */
  readonly stored: readonly {
    readonly key: string;
    readonly source: 'org' | 'db';
    readonly version: number;
  }[];
  /** The rest of the backend's credentials, which came with the request. */
  readonly given: ReadonlyMap<string, Secret>;
}

const UNSAVED_VERSION = -1;

/** A test leaves no event behind, so not even the operator may aim stored credentials somewhere new with it. */
export function planConnectionTest(
  saved: Layers,
  backendName: string,
  unsaved: UnsavedKeys = {},
): ConnectionTestPlan {
  const name = readBackendName(backendName);
  const { layers, values } = applyUnsaved(saved, unsaved);
  const backend = resolveBackends(layers).find((candidate) => candidate.name === name);
  if (!backend) throw noSuchBackend(name);
  if (!backend.active) throw new Refusal('invalid', `${name} cannot be tested. ${backend.problem}`);
  refuseStrayCredentials(saved, layers, name);

  const needed = credentialKeys([backend]);
  const stored = needed.flatMap((key) => {
    const own = layers.database?.get(key);
    const version = (own ?? layers.organization.get(key))?.version ?? UNSAVED_VERSION;
    return version === UNSAVED_VERSION
      ? []
      : { key, source: own ? ('db' as const) : ('org' as const), version };
  });
  return { backend, stored, given: new Map([...values].filter(([key]) => needed.includes(key))) };
}

function applyUnsaved(
  saved: Layers,
  { set, unset = [] }: UnsavedKeys,
): { layers: Layers; values: Map<string, Secret> } {
  const scope = new Map<string, Entry>(saved.database ?? saved.organization);
  const values = new Map<string, Secret>();
  for (const key of unset) scope.delete(canonicalKey(key));
  for (const [typedKey, text] of set ?? []) {
    const key = canonicalKey(typedKey);
    const read = readBackendValue(key, text);
    if (!read) continue;
    scope.set(key, { version: UNSAVED_VERSION, setting: read.setting });
    values.set(key, read.value);
  }
  return { layers: { ...saved, [saved.database ? 'database' : 'organization']: scope }, values };
}

function refuseStrayCredentials(saved: Layers, edited: Layers, name: string): void {
  const before = gatherSettings(saved).get(name) ?? {};
  // Saved settings that were denied the organization's credentials cannot vouch for them here.
  const approved = [organizationAlone(before), ...(confinementProblem(before) ? [] : [before])];
  const keys = strayCredentials(gatherSettings(edited).get(name) ?? {}, approved)
    .filter(({ version }) => version !== UNSAVED_VERSION)
    .map(({ key }) => key);
  if (keys.length === 0) return;
  throw new Refusal(
    'invalid',
    `A test sends stored credentials only where they already go. Give ${keys.join(' and ')} with these settings (empty will do).`,
  );
}
