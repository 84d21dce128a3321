import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { formatUri, parseUri, Refusal } from '@outfall/domain';
import { parse, TomlError } from 'smol-toml';
import { readText } from './text.ts';

interface ProjectDatabase {
  readonly uri: string;
  readonly endpoint?: string;
  readonly protocol?: string;
}

export interface ProjectFile {
  readonly path: string;
  /** The hosted ones, in the file's order. */
  readonly databases: readonly ProjectDatabase[];
}

const FIELDS = ['name', 'db_exporter_otlp_endpoint', 'db_exporter_otlp_protocol'] as const;
type Entry = Partial<Record<(typeof FIELDS)[number], string>>;

/** The nearest project at or above a folder. A pyproject.toml counts only with a `[tool.pixeltable]` section. */
export function findProject(startDirectory: string): ProjectFile | undefined {
  const directory = resolve(startDirectory);
  const ownPath = join(directory, 'pixeltable.toml');
  const own = readToml(ownPath);
  if (own) return readSection(ownPath, own.pixeltable ?? {});

  const sharedPath = join(directory, 'pyproject.toml');
  const section = (readToml(sharedPath)?.tool as { pixeltable?: unknown } | undefined)?.pixeltable;
  if (section !== undefined) return readSection(sharedPath, section);
  return dirname(directory) === directory ? undefined : findProject(dirname(directory));
}

function readToml(path: string): Record<string, unknown> | undefined {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  try {
    return parse(readText(readFileSync(path), path), { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the lines around the fault, which may hold a credential.
    throw new Refusal('invalid', `${path}, line ${error.line}: ${error.message.split('\n')[0]}.`);
  }
}

function readSection(path: string, section: unknown): ProjectFile {
  // With single brackets the entry is a table, not a list of them, and means the same.
  const entries = [checkTable(path, section).database ?? []].flat();
  const databases = entries.flatMap((entry) => readEntry(path, checkEntry(path, entry)));
  const repeated = databases.find(
    ({ uri }, index) => databases.findIndex((other) => other.uri === uri) < index,
  );
  if (repeated) throw new Refusal('invalid', `${path} has two entries for ${repeated.uri}. Merge them.`);
  return { path, databases };
}

function checkTable(path: string, value: unknown): Record<string, unknown> {
  if (typeof value === 'object' && !Array.isArray(value) && !(value instanceof Date)) return { ...value };
  throw new Refusal('invalid', `${path}: each database needs a [[pixeltable.database]] table.`);
}

/** Checked by hand, because loading the schema library would double the time of a command. */
function checkEntry(path: string, value: unknown): Entry {
  const entry = checkTable(path, value);
  const wrong = FIELDS.find((field) => entry[field] !== undefined && typeof entry[field] !== 'string');
  if (wrong) throw new Refusal('invalid', `${path}: ${wrong} must be text in quotes.`);
  return entry;
}

function readEntry(path: string, entry: Entry): ProjectDatabase[] {
  const { name = '', db_exporter_otlp_endpoint: endpoint, db_exporter_otlp_protocol: protocol } = entry;
  // An entry that is not named by a URI describes the developer's local database.
  if (!/[:/]/.test(name)) return [];
  const uri = readDatabaseUri(name);
  if (!uri) throw new Refusal('invalid', `${path}: write the name ${JSON.stringify(name)} as pxt://ORG:DB.`);
  return [{ uri, ...(endpoint !== undefined && { endpoint }), ...(protocol !== undefined && { protocol }) }];
}

function readDatabaseUri(name: string): string | undefined {
  try {
    const address = parseUri(name);
    return address.database && !address.service ? formatUri(address) : undefined;
  } catch {
    return undefined;
  }
}
