import { isKey } from '@outfall/domain';
import { type Assignment, faultAt } from './assignment.ts';

const BLANKS_AND_COMMENTS = /(?:\s+|#[^\n]*)*/y;
const KEY_AND_EQUALS = /(?:export[^\S\n]+)?([^\s=]+)[^\S\n]*=/y;
const OPENING_QUOTE = /[^\S\n]*["'`“‘„]/y;
const QUOTED = /\s*(?:"([^"\\]*(?:\\.[^"\\]*)*)"|'([^']*)'|`([^`]*)`)[^\S\n]*(?:#[^\n]*)?(?:\n|$)/sy;
const REST_OF_LINE = /[^\n]*/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\', $: '$' };

/** The usual readers skip a line that they do not understand, and cut `ab#cd` short. For secrets, neither will do. */
export function readEnvFormat(text: string): Assignment[] {
  let position = 0;
  const peek = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    return pattern.exec(text);
  };
  const take = (pattern: RegExp): RegExpExecArray | null => {
    const match = peek(pattern);
    position += match?.[0].length ?? 0;
    return match;
  };

  const assignments: Assignment[] = [];
  for (take(BLANKS_AND_COMMENTS); position < text.length; take(BLANKS_AND_COMMENTS)) {
    const offset = position;
    const key = take(KEY_AND_EQUALS)?.[1];
    if (key === undefined || !isKey(key)) {
      throw faultAt(
        text,
        offset,
        'is not KEY=VALUE, with a key of letters, digits and underscores. A value of several lines needs quotes.',
      );
    }
    const value = peek(OPENING_QUOTE) ? unquote(take(QUOTED)) : withoutComment(take(REST_OF_LINE)?.[0] ?? '');
    if (value === undefined) {
      throw faultAt(
        text,
        offset,
        'opens a quote that is curly, never closed, or closed before the value ends. Put one pair of straight quotes around it.',
      );
    }
    assignments.push({ key, value, offset });
  }
  return assignments;
}

function unquote(match: RegExpExecArray | null): string | undefined {
  const [, double, single, backtick] = match ?? [];
  return double?.replace(/\\(.)/g, (whole, letter: string) => ESCAPES[letter] ?? whole) ?? single ?? backtick;
}

function withoutComment(line: string): string {
  return line.replace(/\s#.*/s, '').trim();
}
