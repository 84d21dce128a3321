import { type ErrorCode, OutfallClient, OutfallError, randomText } from '@outfall/client';

export const CSRF_KEY = 'outfall.csrf';

/** Worthless without the session's cookie, which no script can read. All tabs share it. */
const csrf = localStorage.getItem(CSRF_KEY) ?? randomText();
localStorage.setItem(CSRF_KEY, csrf);

export const client = new OutfallClient({ url: location.origin, csrf });

export function hasCode(error: unknown, code: ErrorCode): boolean {
  return error instanceof OutfallError && error.code === code;
}
