import { invalid } from './invalid.ts';

const MIN_TIMEOUT_MS = 100;
/** The specification's bound for an integer setting. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const TIMEOUT_UNITS_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000 };

export function readChoice(key: string, text: string, choices: readonly string[]): string {
  const choice = text.toLowerCase();
  if (choices.includes(choice)) return choice;
  throw invalid(key, `must be ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(choices)}.`);
}

export function readRatio(key: string, text: string): string {
  const [, digits, exponent = '0', percent] =
    /^\+?(\d+(?:[.,]\d*)?|[.,]\d+)(?:e([+-]?\d{1,3}))?\s?(%)?$/i.exec(text) ?? [];
  // Moving the exponent, where dividing would turn 0.7% into 0.006999999999999999.
  const shifted = (places: number): number =>
    Number(`${digits?.replace(',', '.')}e${Number(exponent) - places}`);
  const ratio = shifted(percent ? 2 : 0);
  if (ratio <= 1) return String(ratio);
  const hint =
    !percent && ratio <= 100 ? `For ${ratio}%, write ${shifted(2)}.` : 'For a quarter, write 0.25.';
  throw invalid(key, `must be a number from 0 to 1. ${hint}`);
}

/** Milliseconds, of which zero means no limit. */
export function readTimeout(key: string, text: string): string {
  const [, amount, unit = 'ms'] = /^(\d+|\d+\.\d+(?= ?(?:s|m)$)) ?(ms|s|m)?$/.exec(text.toLowerCase()) ?? [];
  const timeoutMs = Math.round(Number(amount) * (TIMEOUT_UNITS_MS[unit] ?? 1));
  // Some SDKs count this key in seconds, and their `10` would fail every request here.
  if (Number(amount) === 0 || (timeoutMs >= MIN_TIMEOUT_MS && timeoutMs <= MAX_TIMEOUT_MS)) {
    return String(timeoutMs);
  }
  throw invalid(
    key,
    `must be whole milliseconds from ${MIN_TIMEOUT_MS} to ${MAX_TIMEOUT_MS}, or 0 for no limit. For ten seconds, write 10000 or 10s.`,
  );
}

/** Quotes come along from a shell snippet, and no backend value can start and end with its own. */
export function unwrap(text: string): string {
  return text
    .trim()
    .replace(/^(["'])(.*)\1$/s, '$2')
    .trim();
}
