import { z } from 'zod';
import { point } from './history.ts';
import { saveOptions } from './secrets.ts';
import { acceptedSchema } from './shapes.ts';

export const revertBody = z.strictObject({ position: z.int().min(1), ...saveOptions });
export const restoreBody = z.strictObject({
  to: z.union([z.int().min(0), point], {
    error: 'must be a position, an RFC 3339 time with its zone, a date, or an age such as 2d',
  }),
  ...saveOptions,
});

export const erasedSchema = acceptedSchema.extend({
  key: z.string(),
  values: z.int().describe('How many old values go.'),
});
export type Erased = z.infer<typeof erasedSchema>;

export const rebuildBody = z
  .strictObject({ check: z.boolean().optional().describe('Only compare.') })
  .nullish();

export const rebuildSchema = z.object({
  id: z.string(),
  state: z.enum(['running', 'completed', 'failed']),
  check: z.boolean(),
  position: z.int(),
  head: z.int().describe('Where the log ended when it began.'),
  differences: z
    .record(z.string(), z.int())
    .optional()
    .describe('Rows of each live projection that were wrong.'),
  error: z.string().optional(),
});
export type Rebuild = z.infer<typeof rebuildSchema>;

export const republishBody = z
  .strictObject({ from: z.int().min(1).optional().describe('By default, the first event.') })
  .nullish();
export const republishSchema = z.object({ from: z.int(), head: z.int() });
export type Republish = z.infer<typeof republishSchema>;

export const rotatedSchema = acceptedSchema.extend({ rewrapped: z.int(), masterKeyId: z.string() });
export type Rotated = z.infer<typeof rotatedSchema>;
