import { PLANS } from '@outfall/domain';
import { z } from 'zod';
import { acceptedSchema, reason } from './shapes.ts';

export const createOrganizationBody = z.strictObject({
  name: z.string(),
  plan: z.enum(PLANS).optional(),
  namespace: z
    .string()
    .regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'must be the name of a Kubernetes namespace')
    .optional(),
  reason,
});
export type CreateOrganization = z.input<typeof createOrganizationBody>;

export const planBody = z.strictObject({ plan: z.enum(PLANS), reason });

export const nameBody = z.strictObject({ name: z.string(), reason });

export const projectBody = z.strictObject({
  endpoint: z.string().max(4096).optional(),
  protocol: z.string().max(100).optional(),
  reason,
});
export type ProjectUpdate = z.input<typeof projectBody>;

export const createdSchema = acceptedSchema.extend({ name: z.string(), uri: z.string() });
export type Created = z.infer<typeof createdSchema>;

export const organizationSchema = z.object({
  name: z.string(),
  uri: z.string(),
  plan: z.enum(PLANS),
  namespace: z.string(),
  databases: z.int(),
});
export type OrganizationView = z.infer<typeof organizationSchema>;

const state = z.enum(['running', 'stopped']);

export const databaseSummarySchema = z.object({
  name: z.string(),
  uri: z.string(),
  state,
  services: z.int(),
});
export type DatabaseSummary = z.infer<typeof databaseSummarySchema>;

export const workloadSchema = z
  .object({
    kind: z.enum(['database', 'service']),
    name: z.string(),
    uri: z.string(),
    state,
    revision: z.string().nullable().describe('What it runs.'),
    latestRevision: z.string().nullable().describe('What it would start with now.'),
    pending: z.boolean().describe('It does not run the newest inputs yet.'),
    held: z.boolean().describe('A manual save waits for its restart, and automatic saves wait with it.'),
    restarts: z.int().describe('Restarts sent. Starts and rollbacks do not count.'),
    failure: z.string().optional().describe('Why its last start or restart failed.'),
    detail: z.string().optional().describe('What its pods are doing, when that is not simply running.'),
    pods: z
      .array(z.object({ name: z.string(), revision: z.string().nullable(), ready: z.boolean() }))
      .readonly(),
    otlp: z.object({ http: z.string(), grpc: z.string() }).optional().describe("The local collector's URLs."),
  })
  .meta({ id: 'Workload' });
export type WorkloadView = z.infer<typeof workloadSchema>;

export const databaseSchema = z.object({
  name: z.string(),
  uri: z.string(),
  workloads: z.array(workloadSchema),
});
export type DatabaseView = z.infer<typeof databaseSchema>;

export const deletionSchema = acceptedSchema.extend({
  workloads: z.array(z.string()).describe('Those that go, with their revisions and stored telemetry.'),
  keys: z.int().describe('How many keys have their values erased.'),
  tokens: z.int().describe('How many tokens end.'),
});
export type Deletion = z.infer<typeof deletionSchema>;
