import { isBackendKey } from '../backends/index.ts';
import { Refusal } from '../refusal.ts';

export const MAX_KEY_LENGTH = 256;
export const MAX_VALUE_BYTES = 64 * 1024;
export const MAX_KEYS = 1000;
const MAX_SCOPE_BYTES = 256 * 1024;

/**
 * A revision holds 1 MiB and draws on two scopes. Each gets half, less the config's own text, so that a save
 * can be judged on its own and an organization's can never break one of its databases.
 */
export const MAX_RENDERED_BYTES = 400 * 1024;

/** A backend's setting is written once per signal, and escaping can double headers and endpoints. */
function renderedBytes(key: string, bytes: number): number {
  if (!isBackendKey(key)) return key.length + bytes;
  return bytes * (/_(HEADERS|ENDPOINT)/.test(key) ? 6 : 3.1);
}

/** `sizes` has the bytes of each value that the scope would hold. */
export function checkScopeSize(sizes: ReadonlyMap<string, number>): void {
  if (sizes.size > MAX_KEYS) throw tooManyKeys();
  let stored = 0;
  let rendered = 0;
  for (const [key, bytes] of sizes) {
    stored += bytes;
    rendered += renderedBytes(key, bytes);
  }
  if (stored > MAX_SCOPE_BYTES) {
    throw new Refusal('limit_exceeded', `A scope's values add up to at most ${MAX_SCOPE_BYTES / 1024} KiB.`);
  }
  if (rendered > MAX_RENDERED_BYTES) {
    throw new Refusal(
      'limit_exceeded',
      'This could take a revision past its limit of 1 MiB, since headers and certificates are written once per signal. Shorten them.',
    );
  }
}

export function tooManyKeys(): Refusal {
  return new Refusal('limit_exceeded', `A scope has at most ${MAX_KEYS} keys.`);
}
