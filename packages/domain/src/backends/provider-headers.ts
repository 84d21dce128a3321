import { SIGNALS } from './backend.ts';
import { checkHeaderValue, formatHeaders, type Header, readHeaders } from './headers.ts';
import { invalid } from './invalid.ts';
import type { SettingName } from './keys.ts';
import type { Provider, ProviderField, ProviderHeader } from './providers.ts';
import { unwrap } from './scalars.ts';

export type Fields = Readonly<Record<string, string | undefined>>;

/** Whether credentials are written out, or stood in for by placeholders that a save refuses. */
export type Credentials = 'values' | 'placeholders';

export function providerHeaders(
  provider: Provider,
  fields: Fields,
  credentials: Credentials,
): [SettingName, string][] {
  const { headers } = provider;
  if (headers === 'any') {
    const given = readHeaders('The list of headers', fields.headers ?? '');
    const shown = given.map(([name, value]): Header => [name, credentials === 'values' ? value : '<value>']);
    return shown.length > 0 ? [['headers', formatHeaders(shown)]] : [];
  }
  const list = (wanted: readonly ProviderHeader[]): string =>
    formatHeaders(wanted.flatMap((header) => fillHeader(provider, header, fields, credentials)));
  if (headers.every(({ signal }) => signal === undefined)) return [['headers', list(headers)]];
  // A signal's headers replace the general ones, so each list repeats the credential.
  return SIGNALS.map((signal) => [
    `${signal}Headers`,
    list(headers.filter((header) => (header.signal ?? signal) === signal)),
  ]);
}

function fillHeader(
  provider: Provider,
  header: ProviderHeader,
  fields: Fields,
  credentials: Credentials,
): Header[] {
  const used = provider.fields.filter(({ id }) => header.value.includes(`{${id}}`));
  const isMissing = ({ id }: ProviderField): boolean => !fields[id]?.trim();
  if (used.some((field) => field.optional && isMissing(field))) return [];

  const hidden = credentials === 'placeholders' && used.some((field) => field.secret || isMissing(field));
  const texts = new Map(
    used.map((field) => [field.id, hidden ? placeholderName(field) : readField(provider, field, fields)]),
  );
  const filled = header.value.replace(/\{(\w+)\}/g, (_, id: string) => texts.get(id) ?? '');
  const isBasic = header.scheme === 'Basic';
  const value = hidden ? `<${isBasic ? 'base64-of-' : ''}${filled}>` : isBasic ? btoa(filled) : filled;
  return [[header.name, header.scheme ? `${header.scheme} ${value}` : value]];
}

function placeholderName({ label }: ProviderField): string {
  return label.toLowerCase().replaceAll(' ', '-');
}

function readField(provider: Provider, field: ProviderField, fields: Fields): string {
  const subject = `${provider.label}'s "${field.label}"`;
  const typed = cleanField(fields[field.id]);
  if (typed === '') throw invalid(subject, `is missing. ${provider.steps.join(' ')}`);
  const value = checkHeaderValue(subject, typed);
  if (!(field.secret ? /^[!-~]+$/ : /^[ -~]+$/).test(value)) {
    throw invalid(
      subject,
      'holds a space or a character outside ASCII. Copy it again, whole and on its own.',
    );
  }
  return value;
}

/** Vendors' snippets show a token in quotes, and after its scheme. */
export function cleanField(text: string | undefined): string {
  return unwrap(text ?? '').replace(/^Bearer +/i, '');
}
