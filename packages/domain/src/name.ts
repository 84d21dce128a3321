import { quoted } from './quoted.ts';
import { Refusal } from './refusal.ts';

const MAX_NAME_LENGTH = 29;

const NAME = /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/i;

export type Named = 'organization' | 'database' | 'service';

/** Names are read in any letter case and kept in lower case. */
export function readName(what: Named, text: string): string {
  if (text.length > MAX_NAME_LENGTH) {
    throw new Refusal('limit_exceeded', `The ${what} name has more than ${MAX_NAME_LENGTH} characters.`);
  }
  if (!NAME.test(text)) {
    throw new Refusal(
      'invalid',
      `${quoted(text)} is not a valid ${what} name. Use a-z, 0-9 and hyphens, with no hyphen at either end.`,
    );
  }
  return text.toLowerCase();
}
