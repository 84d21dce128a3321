const MOST_NAMED = 10;

/** `1 key`, `2 keys`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** `A, B and C`. A long list ends in how many more there are. */
export function listOf(names: readonly (string | number)[], most = MOST_NAMED): string {
  const named = names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return named.length < 2 ? named.join('') : `${named.slice(0, -1).join(', ')} and ${named.at(-1)}`;
}
