import {
  BUILTIN_BACKEND,
  CHANGE_SCHEMAS,
  EFFECT_SCHEMAS,
  type Event,
  eventSchema,
  parseTime,
  quoted,
  Refusal,
  readBackendName,
  readKey,
  readName,
  TIME_FORMATS,
} from '@outfall/domain';
import { z } from 'zod';
import { digits, line, MAX_PAGE_ITEMS, pageQuery } from './shapes.ts';

const EVENT_TYPES = Object.keys({ ...CHANGE_SCHEMAS, ...EFFECT_SCHEMAS });

export const eventView = eventSchema.meta({ id: 'Event' }) as z.ZodType as z.ZodType<Event>;

/** A parameter that one of the domain's own readers parses. */
function readBy<T>(read: (text: string) => T): z.ZodType<T, string> {
  return line(300).transform((text, context) => {
    try {
      return read(text);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      context.addIssue(`is not valid. ${error.message.replace(/\.$/, '')}`);
      return z.NEVER;
    }
  });
}

function time(edge: 'start' | 'end'): z.ZodType<Date, string> {
  return z
    .string()
    .transform((text) => parseTime(text, new Date(), edge))
    .pipe(z.date({ error: `must be ${TIME_FORMATS}` }));
}

/** `secrets.changed` or its full name; `restart` stands for all that start so. */
function typesNamed(list: string): string[] {
  return list.split(',').flatMap((typed) => {
    const name = `outfall.${typed
      .trim()
      .toLowerCase()
      .replace(/^outfall\.|\.\*$/g, '')}.`;
    const types = EVENT_TYPES.filter((type) => `${type}.`.startsWith(name));
    if (types.length > 0) return types;
    throw new Refusal('invalid', `No event type is called ${quoted(typed)}. Try secrets.changed or restart.`);
  });
}

export const period = {
  since: time('start').optional().describe('An RFC 3339 time, a date in UTC, or an age such as `2d`.'),
  until: time('end').optional().describe('The same. A date includes that day.'),
};

export const historyFilters = {
  database: readBy((text) => readName('database', text)).optional(),
  key: readBy(readKey).optional(),
  backend: readBy((text) =>
    text.toUpperCase() === BUILTIN_BACKEND ? BUILTIN_BACKEND : readBackendName(text),
  ).optional(),
  actor: line(200)
    .min(1, 'must not be empty')
    .optional()
    .describe("`operator`, a token's name or a service's."),
  type: readBy(typesNamed).optional().describe('Comma-separated, such as `secrets.changed,restart`.'),
  ...period,
};

export const historyQuery = pageQuery.extend({
  ...historyFilters,
  limit: digits(1, MAX_PAGE_ITEMS).default(100),
  cursor: digits(1, Number.MAX_SAFE_INTEGER).optional().describe('The `next` of the page before.'),
});

/** A place in the log. */
export type Point = number | Date;

export const point: z.ZodType<Point, string> = z
  .string()
  .transform((text) => (/^\d{1,15}$/.test(text) ? Number(text) : parseTime(text, new Date())))
  .pipe(z.union([z.number(), z.date()], { error: `must be a position, or ${TIME_FORMATS}` }))
  .describe('A position, an RFC 3339 time, a date in UTC, or an age such as `2d`.');

export const asOf = { at: point.optional() };

export const authorshipSchema = z.object({
  position: z.int(),
  actor: z.string(),
  time: z.iso.datetime(),
  reason: z.string().optional(),
});
export type Authorship = z.infer<typeof authorshipSchema>;

export const causesSchema = z.object({
  causes: z.array(eventView).describe('The commands behind it, oldest first, as far as 4 MiB of them.'),
  laterCauses: z.array(authorshipSchema).describe('All the rest. Each can be read by its position.'),
});
export type Causes = z.infer<typeof causesSchema>;

export const eventDetailSchema = z.object({
  event: eventView,
  ...causesSchema.shape,
  effects: z.array(eventView).describe('The first 1,000, or 4 MiB of them.'),
  moreEffects: z.boolean(),
});
export type EventDetail = z.infer<typeof eventDetailSchema>;
