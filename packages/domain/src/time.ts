import { DAY_MS, parseDuration } from './duration.ts';

const DATE = /^\d{4}-\d\d-\d\d$/;
// In a query string, an offset's plus sign that nobody encoded arrives as a space.
const TIME = /^(\d{4}-\d\d-\d\d)[T ]((?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,9})?)?)(Z|[-+ ]\d\d:\d\d)$/i;

/** An offset can push a time into a year of five digits, which RFC 3339 cannot write. */
export const LAST_TIME_MS = Date.UTC(10_000, 0) - 1;

export const TIME_FORMATS =
  'an RFC 3339 time with its zone, such as 2027-01-04T09:30:00Z, a date, or an age such as 2d';

/** A date is a day in UTC: its first moment, or its last where it ends a period. A time with no zone is ambiguous. */
export function parseTime(typed: string, now: Date, edge: 'start' | 'end' = 'start'): Date | undefined {
  const text = typed.trim();
  const ageMs = parseDuration(text);
  if (ageMs !== undefined) return new Date(Math.max(now.getTime() - ageMs, 0));

  const [, date = text, clock = '00:00', zone = 'Z'] = TIME.exec(text) ?? [];
  // JavaScript would read 30 February as 2 March.
  if (!DATE.test(date) || date < '1970' || !new Date(date).toJSON()?.startsWith(date)) return undefined;
  const ms = Date.parse(`${date}T${clock}${zone.replace(' ', '+').toUpperCase()}`);
  if (Number.isNaN(ms)) return undefined;
  const moment = ms + (date === text && edge === 'end' ? DAY_MS - 1 : 0);
  return new Date(Math.min(Math.max(moment, 0), LAST_TIME_MS));
}
