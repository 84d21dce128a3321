import { backendViewSchema } from '@outfall/domain';
import { z } from 'zod';
import { authorshipSchema, causesSchema, historyFilters, period, point } from './history.ts';
import { digits } from './shapes.ts';

export const exportQuery = z.strictObject({
  ...historyFilters,
  format: z.enum(['jsonl', 'csv']).default('jsonl'),
});

export const auditCheckpointSchema = z.object({ scope: z.string(), position: z.int(), digest: z.string() });

export const verifyQuery = z
  .strictObject({
    position: digits(0, Number.MAX_SAFE_INTEGER)
      .optional()
      .describe("An earlier checkpoint's, to verify against."),
    digest: z
      .string()
      .regex(/^[0-9a-f]{64}$/, 'must be 64 hex digits')
      .optional(),
  })
  .refine(({ position, digest }) => (position === undefined) === (digest === undefined), {
    path: ['digest'],
    error: 'and "position" go together',
  });

export const verdictSchema = z.object({
  ok: z.boolean(),
  events: z.int(),
  partial: z.boolean(),
  firstBad: z.object({ position: z.int(), problem: z.string() }).optional(),
  checkpoint: auditCheckpointSchema.optional(),
});

export const destinationsQuery = z.strictObject(period);

export const destinationSchema = z.object({
  host: z.string(),
  backend: z.string(),
  workload: z.string(),
  signals: z.array(z.string()).readonly(),
  from: z.iso.datetime().nullable().describe('Null if it began before `since`.'),
  to: z.iso.datetime().nullable().describe('Null while it lasts.'),
  confirmed: z.boolean().describe('False if the pods never became ready. They may still have sent to it.'),
  setBy: authorshipSchema
    .optional()
    .describe('Who had set the endpoint when it began. Absent if `from` is null.'),
});
export type DestinationView = z.infer<typeof destinationSchema>;

const scope = z.enum(['org', 'db']);

export const diffQuery = z.strictObject({ from: point, to: point.optional().describe('By default, now.') });

const side = z.object({ scope, setting: z.string().optional().describe('Backend keys only.') }).nullable();

export const diffSchema = z.object({
  from: z.int(),
  to: z.int(),
  keys: z.array(z.object({ key: z.string(), before: side, after: side })),
  backends: z.array(
    z.object({ name: z.string(), before: backendViewSchema.nullable(), after: backendViewSchema.nullable() }),
  ),
});
export type Diff = z.infer<typeof diffSchema>;

export const whySchema = z.object({
  uri: z.string(),
  revision: z.string().nullable().describe('Null if it does not run, and then the lists are empty.'),
  ...causesSchema.shape,
  keys: z.array(
    z.object({
      key: z.string(),
      scope: z.enum(['org', 'db', 'project']),
      setBy: authorshipSchema.optional(),
    }),
  ),
  failure: z.string().optional().describe('Why it does not run a newer revision.'),
});
export type Why = z.infer<typeof whySchema>;

export const whereSchema = z.object({
  key: z.string(),
  setIn: z.array(
    z.object({ uri: z.string(), overridesOrg: z.boolean(), setBy: authorshipSchema.optional() }),
  ),
  stale: z.array(z.string()).describe('Workloads that run an old value, or are about to.'),
});
export type Where = z.infer<typeof whereSchema>;
