import { listOf } from '@outfall/wording';
import { UsageError } from '../failure.ts';
import type { ProjectFile } from '../files/project-file.ts';
import { hint } from '../terminal/output.ts';
import { isUri, readUri, SCOPE, type UriKind } from './uris.ts';
import { variable } from './variable.ts';

export async function currentProject(): Promise<ProjectFile | undefined> {
  const { findProject } = await import('../files/project-file.ts');
  return findProject(process.cwd());
}

/** The databases that a command without a URI may mean, and what says so. */
export async function defaultDatabases(): Promise<{ uris: string[]; source?: string }> {
  const source = 'OUTFALL_DB_URI';
  const given = variable(source);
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
    "Give a URI, such as pxt://ORG:DB. Or set OUTFALL_DB_URI, or run this in a project's folder.",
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

/** For `[uri] [word]`, where either may be left out. `what` names the word in a refusal. */
export async function uriAndOptionalWord(
  args: readonly (string | undefined)[],
  what: string,
  kinds?: readonly UriKind[],
): Promise<[uri: string, word?: string]> {
  const [uri, word, extra] = await leadingUri(args, kinds);
  if (extra !== undefined) throw giveOne(what);
  return [uri, word];
}

/** The same, where only the URI may be left out. */
export async function uriAndWord(
  args: readonly (string | undefined)[],
  what: string,
  kinds?: readonly UriKind[],
): Promise<[uri: string, word: string]> {
  const [uri, word] = await uriAndOptionalWord(args, what, kinds);
  if (word === undefined) throw giveOne(what);
  return [uri, word];
}

function giveOne(what: string): UsageError {
  return new UsageError(`Give one ${what}. A URI before it starts with pxt://.`);
}
