/** A word that a POSIX shell takes as it stands. */
export function shellWord(word: string): string {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The command that saves these keys, one to a line and in their order. */
export function secretSetCommand(scope: string, keys: Readonly<Record<string, string>>): string {
  const assignments = Object.entries(keys).map(([key, value]) => `  ${key}=${shellWord(value)}`);
  return [`outfall secret set ${scope}`, ...assignments].join(' \\\n');
}
