import { z } from 'zod';

export const MAX_PAGE_ITEMS = 1000;

/** Free text that ends up in the log, in terminals and in spreadsheets. */
export function line(maxLength: number): z.ZodString {
  return z
    .string()
    .max(maxLength, `must have at most ${maxLength} characters`)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'must be one line of text, without control characters');
}

export const reason = line(1000).optional().describe('Why. It is kept in the history.');

/** Query parameters are text, and only plain digits count as a number. */
export function digits(min: number, max: number): z.ZodType<number, string> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z
    .string()
    .regex(/^\d+$/, error)
    .transform(Number)
    .pipe(z.number(error).min(min, error).max(max, error));
}

export const yesOrNo = z.enum(['true', 'false']).transform((text) => text === 'true');

export const noQuery = z.strictObject({});

export const dryRunQuery = z.strictObject({
  dryRun: yesOrNo.optional().describe('Answer with what it would do, and do nothing.'),
});

export const pageQuery = z.strictObject({
  limit: digits(1, MAX_PAGE_ITEMS).default(MAX_PAGE_ITEMS),
  cursor: line(300).optional().describe('The `next` of the page before.'),
});
export type PageQuery = z.output<typeof pageQuery>;

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

export const reasonBody = z.strictObject({ reason }).nullish();

export const acceptedSchema = z.object({
  position: z
    .int()
    .describe("Of the command's event or, if it changed nothing, of the organization's last one."),
  recorded: z.boolean().describe('False if there was nothing to change.'),
});
export type Accepted = z.infer<typeof acceptedSchema>;

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string().describe('Stable, unlike the texts.'),
    detail: z.string(),
  })
  .meta({ id: 'Problem' });
export type Problem = z.infer<typeof problemSchema>;
