import { isKey } from '@outfall/domain';
import { UsageError } from '../failure.ts';
import { readValue, STDIN } from './read-input.ts';

/** Checked here as well as by the server, so that a misplaced credential is neither sent nor quoted. */
export function checkKeys(words: readonly string[]): void {
  const wrong = words.findIndex((word) => !isKey(word));
  if (wrong < 0) return;
  throw new UsageError(
    `Key ${wrong + 1} is not valid. A key has letters, digits and _, and no digit first. A URI starts with pxt://.`,
  );
}

/** The values of `KEY=VALUE` words and `KEY=PATH` files. A first word without `=` is asked for, or read from stdin. */
export async function readAssignments(
  words: readonly string[],
  files: readonly string[] = [],
): Promise<Record<string, string>> {
  // Anywhere else, a lone word is most likely a value that the shell split off.
  const lone = words.findIndex((word, index) => index > 0 && !word.includes('='));
  if (lone >= 0) {
    throw new UsageError(
      `Assignment ${lone + 1} has no "=". Write KEY=VALUE, in quotes if it has spaces. Only the first key may come without a value.`,
    );
  }
  if (files.some((file) => !file.includes('='))) throw new UsageError('Write --from-file as KEY=PATH.');

  const sources = [
    ...words
      .map(split)
      .map(([key, value]) => ({ key, value, path: value === undefined ? STDIN : undefined })),
    ...files.map(split).map(([key, path]) => ({ key, value: undefined, path })),
  ];
  const keys = sources.map(({ key }) => key);
  checkKeys(keys);
  if (new Set(keys).size < keys.length) throw new UsageError('A key is named twice. Name each key once.');
  if (sources.filter(({ path }) => path === STDIN).length > 1) {
    throw new UsageError('Only one value can come from stdin.');
  }

  const entries: [string, string][] = [];
  for (const { key, value, path } of sources) entries.push([key, value ?? (await readValue(key, path))]);
  return Object.fromEntries(entries);
}

function split(word: string): [string, string | undefined] {
  const at = word.indexOf('=');
  return at < 0 ? [word, undefined] : [word.slice(0, at), word.slice(at + 1)];
}
