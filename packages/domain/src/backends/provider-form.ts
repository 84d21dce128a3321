// The console runs this file in a browser, so nothing that it imports may need Node.
import { quoted } from '../quoted.ts';
import { readBaseEndpoint, splitEndpoint } from './endpoint.ts';
import { invalid } from './invalid.ts';
import { keyOf, readBackendName, type SettingName } from './keys.ts';
import { type Credentials, cleanField, type Fields, providerHeaders } from './provider-headers.ts';
import { PROVIDERS, type Provider, providerOfHost } from './providers.ts';
import { readChoice, readRatio, unwrap } from './scalars.ts';

/** What a user typed. Empty text counts as left out. */
export interface ProviderForm {
  readonly provider: string;
  readonly name?: string;
  readonly region?: string;
  /** Needed where the provider has no regions. Elsewhere it replaces the region's, as for a proxy. */
  readonly endpoint?: string;
  readonly protocol?: string;
  readonly samplingRatio?: string;
  /** By the ids of the provider's fields. */
  readonly fields: Fields;
}

export interface ProviderKeys {
  readonly name: string;
  /** The endpoint is last, so a client that writes one key at a time activates only a whole backend. */
  readonly keys: Readonly<Record<string, string>>;
}

/** By id or label, whatever the letter case and spacing. */
export function findProvider(text: string): Provider {
  return pick(PROVIDERS, text, 'The provider');
}

export function providerKeys(form: ProviderForm): ProviderKeys {
  return toKeys(form, 'values');
}

/** Safe to print: every credential is a placeholder, and so is whatever else is still missing. */
export function providerKeysWithPlaceholders(form: ProviderForm): ProviderKeys {
  return toKeys(form, 'placeholders');
}

function toKeys(form: ProviderForm, credentials: Credentials): ProviderKeys {
  const provider = findProvider(form.provider);
  refuseForeignFields(provider, form.fields);
  const name = readBackendName(form.name?.trim() || provider.backendName);
  const protocol = unwrap(form.protocol ?? '') || (provider.protocols[0] ?? '');
  const ratio = unwrap(form.samplingRatio ?? '');

  const settings: [SettingName, string | undefined][] = [
    ...providerHeaders(provider, form.fields, credentials),
    ['protocol', readChoice(`The protocol for ${provider.label}`, protocol, provider.protocols)],
    // Written out, so that it also holds behind a proxy, whose host gives no provider away.
    ['temporality', provider.temporality],
    ['samplingRatio', ratio && readRatio('The sampling ratio', ratio)],
    ['endpoint', endpointOf(provider, form, keyOf('endpoint', name), credentials)],
  ];
  const keys = settings.flatMap(([setting, value]) => (value ? [[keyOf(setting, name), value]] : []));
  return { name, keys: Object.fromEntries(keys) };
}

function refuseForeignFields({ label, fields: known }: Provider, fields: Fields): void {
  const foreign = Object.keys(fields).find((id) => fields[id] && !known.some((field) => field.id === id));
  if (foreign === undefined) return;
  throw invalid(label, `has no field ${quoted(foreign)}. It takes ${known.map(({ id }) => id).join(', ')}.`);
}

function endpointOf(provider: Provider, form: ProviderForm, key: string, credentials: Credentials): string {
  const typed = unwrap(form.endpoint ?? '');
  const regional = regionalEndpoint(provider, form);
  if (typed) return withProviderPath(provider, key, readBaseEndpoint(key, typed));
  if (regional) return regional;
  if (credentials === 'placeholders') return '<endpoint>';
  throw invalid(provider.label, `needs its endpoint. ${provider.steps.join(' ')}`);
}

function withProviderPath(provider: Provider, key: string, endpoint: string): string {
  const { host, path } = splitEndpoint(endpoint);
  const wanted = provider.endpointPath;
  if (wanted === undefined || providerOfHost(host) !== provider || path === wanted) return endpoint;
  if (path === '') return endpoint + wanted;
  throw invalid(key, `must end in ${wanted} for ${provider.label}. ${provider.steps.join(' ')}`);
}

function regionalEndpoint({ label, regions, regionFrom }: Provider, form: ProviderForm): string | undefined {
  const typed = form.region?.trim();
  if (typed && regions.length === 0) throw invalid(label, 'has no regions to pick from. Give its endpoint.');
  const chosen = typed ? pick(regions, typed, `The region of ${label}`) : undefined;
  const named =
    regionFrom && new RegExp(regionFrom.pattern).exec(cleanField(form.fields[regionFrom.field]))?.[1];
  const implied = regions.find(({ id }) => id === named);
  if (chosen && implied && chosen !== implied) {
    throw invalid(
      'The token',
      `belongs to the region ${implied.id}, not ${chosen.id}. Leave the region out.`,
    );
  }
  return (chosen ?? implied ?? regions[0])?.endpoint;
}

function pick<Item extends { id: string; label: string }>(
  items: readonly Item[],
  text: string,
  subject: string,
): Item {
  const squeeze = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const item = items.find(({ id, label }) => [id, label].map(squeeze).includes(squeeze(text)));
  if (item) return item;
  throw invalid(subject, `must be one of ${items.map(({ id }) => id).join(', ')}.`);
}
