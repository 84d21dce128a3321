import { z } from 'zod';
import { acceptedSchema, reason } from './shapes.ts';

export const saveOptions = {
  apply: z.enum(['auto', 'manual']).optional().describe('`manual` waits for a restart or a rollout.'),
  reason,
};

export const editFields = {
  set: z.record(z.string(), z.string()).optional(),
  unset: z.array(z.string()).optional(),
};

export const saveBody = z.strictObject({ ...editFields, ...saveOptions });
export type SaveRequest = z.input<typeof saveBody>;

const savePlanSchema = z.object({
  backends: z.object({
    added: z.array(z.string()),
    changed: z.array(z.string()),
    removed: z.array(z.string()),
  }),
  overrides: z.array(z.string()).describe("Keys with which the database would override its organization's."),
  restarts: z.array(z.string()).describe('The workloads that would restart.'),
});
export type SavePlan = z.infer<typeof savePlanSchema>;

export const savedSchema = acceptedSchema
  .extend({
    version: z.int().describe("The scope's ETag."),
    changed: z.array(z.string()),
    waiting: z.array(z.string()).describe('Workloads that get it only with their next restart or rollout.'),
    ...savePlanSchema.partial().shape,
  })
  .meta({ id: 'Saved', description: 'A dry run also has `backends`, `overrides` and `restarts`.' });
export type Saved = z.infer<typeof savedSchema>;

export const secretSchema = z.object({
  key: z.string(),
  scope: z.enum(['org', 'db']),
  overridesOrg: z.boolean(),
});
export type SecretView = z.infer<typeof secretSchema>;
