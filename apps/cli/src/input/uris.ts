import { type Address, formatUri, parseUri } from '@outfall/domain';
import { UsageError } from '../failure.ts';

const FORMS = {
  fleet: 'pxt://',
  organization: 'pxt://ORG',
  database: 'pxt://ORG:DB',
  service: 'pxt://ORG:DB/SERVICE',
} as const;
export type UriKind = keyof typeof FORMS;

export const SCOPE: readonly UriKind[] = ['organization', 'database'];
export const SCOPE_OR_FLEET: readonly UriKind[] = ['fleet', ...SCOPE];

function kindOf({ organization, database, service }: Address): UriKind {
  return service ? 'service' : database ? 'database' : organization ? 'organization' : 'fleet';
}

export function isUri(word: string | undefined): word is string {
  return /^\s*pxt:/i.test(word ?? '');
}

/** Checking the kind keeps `db delete` from ever reaching an organization. */
export function readUri(text: string, kinds: readonly UriKind[], subject = 'the URI'): string {
  const forms = kinds.map((kind) => FORMS[kind]).join(' or ');
  let address: Address;
  try {
    address = parseUri(text);
  } catch {
    throw new UsageError(
      `Write ${subject} as ${forms}. A name is up to 29 characters of a-z, 0-9 and hyphens, with no hyphen at either end.`,
    );
  }
  if (!kinds.includes(kindOf(address))) throw new UsageError(`Write ${subject} as ${forms}.`);
  return formatUri(address);
}

export function organizationUri(nameOrUri: string): string {
  return readUri(isUri(nameOrUri) ? nameOrUri : `pxt://${nameOrUri}`, ['organization']);
}
