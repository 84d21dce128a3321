import type { Layers } from '../entry.ts';
import { Refusal } from '../refusal.ts';
import { DEFAULT_BACKEND } from './backend.ts';
import { noSuchBackend } from './invalid.ts';
import { ENDPOINT_SETTINGS, isSharedRatio, parseKey, readBackendName, type SettingName } from './keys.ts';
import { gatherSettings, PROJECT_KEYS } from './settings.ts';

/** One save, to the database if the layers have one. */
export interface BackendEdit {
  readonly set: Readonly<Record<string, string>>;
  readonly unset: readonly string[];
}

/** Key names are all that an edit needs, so a client can make one from a listing of secrets. */
export interface KeyLayers {
  readonly organization: ReadonlyMap<string, unknown> | ReadonlySet<string>;
  readonly database?: ReadonlyMap<string, unknown> | ReadonlySet<string>;
  readonly project?: Layers['project'];
}

/** Makes `keys` the whole backend. Nothing else of that name survives, own or inherited, but an inherited ratio. */
export function addBackendEdit(
  layers: KeyLayers,
  backendName: string,
  keys: Readonly<Record<string, string>>,
): BackendEdit {
  const name = readBackendName(backendName);
  if (name === DEFAULT_BACKEND && (layers.project?.endpoint ?? layers.project?.protocol) !== undefined) {
    throw decidedByProject('Give this backend another name, or take');
  }
  const { own, inherited } = keysInUse(layers, name);
  const masked = inherited.filter(({ key, setting }) => setting !== 'samplingRatio' && !(key in keys));
  return edit(own, { ...emptied(masked), ...keys });
}

/** Unsets the scope's own keys, and switches off what a database would then inherit. */
export function removeBackendEdit(layers: KeyLayers, backendName: string): BackendEdit {
  const name = readBackendName(backendName);
  if (name === DEFAULT_BACKEND && layers.project?.endpoint) throw decidedByProject('Take');
  const { own, inherited } = keysInUse(layers, name);
  if (own.length + inherited.length === 0) throw noSuchBackend(name);
  return edit(own, emptied(inherited.filter(({ setting }) => ENDPOINT_SETTINGS.includes(setting))));
}

/** Whether a workload would keep an endpoint for the backend after the organization removed it. */
export function hasOwnEndpoint(layers: Layers, backendName: string): boolean {
  const settings = gatherSettings({ ...layers, organization: new Map() }).get(readBackendName(backendName));
  return ENDPOINT_SETTINGS.some((setting) => settings?.[setting]?.text);
}

interface KeyInUse {
  readonly key: string;
  readonly setting: SettingName;
}

function keysInUse(
  { organization, database }: KeyLayers,
  name: string,
): { own: KeyInUse[]; inherited: KeyInUse[] } {
  const within = (layer: KeyLayers['organization']): KeyInUse[] =>
    [...layer.keys()].flatMap((key) => {
      const parsed = parseKey(key);
      return parsed?.backend === name && !isSharedRatio(parsed) ? { key, setting: parsed.setting } : [];
    });
  return { own: within(database ?? organization), inherited: database ? within(organization) : [] };
}

function emptied(keys: readonly KeyInUse[]): Record<string, string> {
  return Object.fromEntries(keys.map(({ key }) => [key, '']));
}

function edit(own: readonly KeyInUse[], set: Record<string, string>): BackendEdit {
  return { set, unset: own.map(({ key }) => key).filter((key) => !(key in set)) };
}

function decidedByProject(lead: string): Refusal {
  return new Refusal(
    'conflict',
    `The project file sets the backend default, and outranks secrets. ${lead} ${PROJECT_KEYS.endpoint} and ${PROJECT_KEYS.protocol} out of it and run "outfall db update".`,
  );
}
