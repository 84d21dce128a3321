import { OutfallError } from './outfall-error.ts';

/** One spelling for each server, so that two URLs can be compared. */
export function readServerUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new OutfallError(
      'invalid',
      "The server's URL must start with http:// or https://, and hold no password or query.",
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}
