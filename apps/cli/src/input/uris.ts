import { type Address, formatUri, parseUri } from '@outfall/domain';
import { listOf } from '@outfall/wording';
import { UsageError } from '../failure.ts';
import type { ProjectFile } from '../files/project-file.ts';
import { hint } from '../terminal/output.ts';

const FORMS = {
  fleet: 'pxt://',
  organization: 'pxt://ORG',
  database: 'pxt://ORG:DB',
  service: 'pxt://ORG:DB/SERVICE',
} as const;
export type UriKind = keyof typeof FORMS;

export const SCOPE: readonly UriKind[] = ['organization', 'database'];
export const SCOPE_OR_FLEET: readonly UriKind[] = ['fleet', ...SCOPE];

export function kindOf({ organization, database, service }: Address): UriKind {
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

export async function currentProject(): Promise<ProjectFile | undefined> {
  const { findProject } = await import('../files/project-file.ts');
  return findProject(process.cwd());
}

/** The databases that a command without a URI may mean, and what says so. */
export async function defaultDatabases(): Promise<{ uris: string[]; source?: string }> {
  const source = 'OUTFALL_DB_URI';
  const given = process.env[source]?.trim();
  if (given) return { uris: [readUri(given, ['database'], source)], source };
  const project = await currentProject();
  return { uris: project?.databases.map(({ uri }) => uri) ?? [], source: project?.path };
}

export async function defaultDatabase(): Promise<string | undefined> {
  const { uris, source } = await defaultDatabases();
  if (uris.length > 1) throw new UsageError(`${source} has ${listOf(uris)}. Name the one that you mean.`);
  if (uris[0]) hint(`Using ${uris[0]}, from ${source}.`);
  return uris[0];
}

export async function uriOrDefault(text: string | undefined, kinds: readonly UriKind[]): Promise<string> {
  const uri = text === undefined ? await defaultDatabase() : readUri(text, kinds);
  if (uri) return uri;
  throw new UsageError(
    `Give a URI, such as ${FORMS.database}. Or set OUTFALL_DB_URI, or run this in a project's folder.`,
  );
}

/** For a command whose URI comes before other arguments, and may be left out. */
export async function leadingUri(
  args: readonly (string | undefined)[],
  kinds: readonly UriKind[] = SCOPE,
): Promise<[uri: string, ...rest: string[]]> {
  const words = args.filter((word) => word !== undefined);
  const given = isUri(words[0]) ? words.shift() : undefined;
  if (words.some(isUri)) throw new UsageError('Give one URI, before the other arguments.');
  return [await uriOrDefault(given, kinds), ...words];
}

/** For `[uri] [name]`, where either may be left out. */
export async function scopeAndName(first?: string, second?: string): Promise<[scope: string, name?: string]> {
  const [scope, name, extra] = await leadingUri([first, second]);
  if (extra !== undefined) throw new UsageError('Give one name. A URI before it starts with pxt://.');
  return [scope, name];
}
