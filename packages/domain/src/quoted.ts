const MAX_LENGTH = 64;
const MAX_MIXED_CASE_LENGTH = 16;
const START_LENGTH = 5;

/**
 * For an error about a name, a key or a field. What was given as one may be a pasted credential, or `KEY=value`.
 * So only what reads like words is quoted whole, and of anything else just enough to find it by.
 */
export function quoted(...path: readonly PropertyKey[]): string {
  return JSON.stringify(path.map((part) => shown(String(part))).join('.'));
}

function shown(text: string): string {
  const [name = ''] = text.split(/[=:]/, 1);
  const isOneCase = name === name.toLowerCase() || name === name.toUpperCase();
  const isWords =
    name.length <= (isOneCase ? MAX_LENGTH : MAX_MIXED_CASE_LENGTH) && name.replace(/\D/g, '').length <= 2;
  const start = isWords ? text.slice(0, name.length + 1) : name.slice(0, START_LENGTH);
  return start === text ? text : `${start}…`;
}
