import type { Entry, Layers } from '../entry.ts';
import { DEFAULT_BACKEND, type Source } from './backend.ts';
import { parseKey, type SettingName, steersRequests } from './keys.ts';

export const PROJECT_KEYS = {
  endpoint: 'db_exporter_otlp_endpoint',
  protocol: 'db_exporter_otlp_protocol',
} as const;

/** One setting of one backend, as one layer gives it. */
export interface Setting {
  readonly key: string;
  /** Holds no credential. Empty text replaces what is inherited, and then counts as not set. */
  readonly text: string;
  readonly source: Source;
  readonly version: number | undefined;
  /** It steers where requests go, and was set by a token limited to one database. */
  readonly confined: boolean;
  readonly savedFor: Entry['savedFor'];
  /** The setting of an earlier layer that this one replaces. */
  readonly replaces: Setting | undefined;
}

export type Settings = Partial<Record<SettingName, Setting>>;

/** Each backend's settings by its name, later layers winning key by key. */
export function gatherSettings({ organization, database, project }: Layers): Map<string, Settings> {
  const backends = new Map<string, Settings>();
  const put = (
    backend: string,
    name: SettingName,
    key: string,
    entry: Partial<Entry>,
    source: Source,
  ): void => {
    const settings = backends.get(backend) ?? {};
    const { setting: text = '', version, savedFor } = entry;
    const confined = entry.confined === true && (source === 'project' || steersRequests(key));
    settings[name] = { key, text, source, version, confined, savedFor, replaces: settings[name] };
    backends.set(backend, settings);
  };
  const putLayer = (layer: ReadonlyMap<string, Entry> | undefined, source: Source): void =>
    layer?.forEach((entry, key) => {
      const parsed = entry.setting === undefined ? undefined : parseKey(key);
      if (parsed) put(parsed.backend, parsed.setting, key, entry, source);
    });

  putLayer(organization, 'org');
  putLayer(database, 'db');
  for (const name of ['endpoint', 'protocol'] as const) {
    if (project?.[name] === undefined) continue;
    const entry = { setting: project[name], confined: project.confined };
    put(DEFAULT_BACKEND, name, PROJECT_KEYS[name], entry, 'project');
  }
  return backends;
}

export function ifSet(setting: Setting | undefined): Setting | undefined {
  return setting?.text ? setting : undefined;
}

/** The settings as they would be without those that `isLeftOut` picks. */
export function without(settings: Settings, isLeftOut: (setting: Setting) => boolean): Settings {
  const kept = (setting: Setting | undefined): Setting | undefined =>
    setting && isLeftOut(setting) ? kept(setting.replaces) : setting;
  return Object.fromEntries(Object.entries(settings).map(([name, setting]) => [name, kept(setting)]));
}
