import { invalid, refusePlaceholder } from './invalid.ts';

export type Header = readonly [name: string, value: string];

/** What the event log may know of a header. */
export interface HeaderOutline {
  readonly name: string;
  /** gRPC carries nothing else. */
  readonly ascii: boolean;
}

/** HTTP's token, less the quotes: in a name they are left over from a shell. */
const NAME = /^[\w!#$%&*+.^|~-]+$/;
/** A configured header overwrites the exporter's own, and these frame the request. */
const RESERVED =
  /^(?:host|content-(?:type|length|encoding)|transfer-encoding|(?:proxy-)?connection|keep-alive|upgrade|te|trailer|expect|grpc-.*)$/i;
const NOT_ASCII = ' (not ASCII)';

/** Until a pair is known to be well formed, its "name" may be a token, so errors go by position. */
export function readHeaders(key: string, text: string): Header[] {
  const pairs = text.split(',').filter((pair) => pair.trim() !== '');
  const headers = pairs.map((pair, index) =>
    readHeader(pairs.length > 1 ? `Header ${index + 1} of ${key}` : key, pair),
  );
  const seen = new Set<string>();
  for (const [name] of headers) {
    if (RESERVED.test(name)) {
      throw invalid(key, `sets ${name}, a reserved header that the exporter writes itself. Leave it out.`);
    }
    if (seen.has(name.toLowerCase())) throw invalid(key, `has a repeated header, ${name}. Give it once.`);
    seen.add(name.toLowerCase());
  }
  return headers;
}

function readHeader(subject: string, pair: string): Header {
  const at = pair.indexOf('=');
  const name = pair.slice(0, Math.max(at, 0)).trim();
  const encoded = pair.slice(at + 1).trim();
  // A bare base64 token ends in `=`. Read as a name, it would be shown to every viewer.
  if (!NAME.test(name) || /^=*$/.test(encoded)) {
    throw invalid(
      subject,
      'is not a name and a value. Use name=value, as in Authorization=Bearer%20TOKEN, with commas between headers and %2C for a comma in a value.',
    );
  }
  if (/^OTEL_EXPORTER_/i.test(name)) {
    throw invalid(subject, "starts with a key's name. Give only the name=value pairs that follow it.");
  }
  return [name, checkHeaderValue(subject, percentDecode(subject, encoded))];
}

function percentDecode(subject: string, encoded: string): string {
  try {
    return decodeURIComponent(encoded);
  } catch {
    throw invalid(subject, 'has a broken escape. Write % as %25.');
  }
}

export function checkHeaderValue(subject: string, decoded: string): string {
  if (/[\p{Cc}\p{Zl}\p{Zp}\p{Noncharacter_Code_Point}\p{Cf}\p{Cs}]/u.test(decoded)) {
    throw invalid(
      subject,
      'holds a line break or another control character. Copy the value again, on one line.',
    );
  }
  refusePlaceholder(subject, decoded);
  // Other values may want their quotes, but no scheme can be read through them.
  const value = decoded
    .trim()
    .replace(/^(["'])((?:Basic|Bearer) .*)\1$/i, '$2')
    .trim();
  if (/^(?:Basic|Bearer|=*)$/i.test(value)) {
    throw invalid(subject, 'has no credential in it. Was a shell variable empty?');
  }
  return value;
}

export function formatHeaders(headers: readonly Header[]): string {
  return headers.map(([name, value]) => `${name}=${value.replace(/[%, ]/g, encodeURIComponent)}`).join(',');
}

export function outlineHeaders(headers: readonly Header[]): string {
  return headers.map(([name, value]) => (/^[ -~]*$/.test(value) ? name : name + NOT_ASCII)).join(',');
}

export function parseOutline(outline: string): HeaderOutline[] {
  return outline
    .split(',')
    .map((item) => ({ name: item.replace(NOT_ASCII, ''), ascii: !item.endsWith(NOT_ASCII) }));
}
