import { OUTCOMES } from '@outfall/connection-test';
import { PROTOCOLS, SIGNALS } from '@outfall/domain';
import { podDeliveriesSchema } from '@outfall/runtime';
import { z } from 'zod';
import { editFields, savedSchema, saveOptions } from './secrets.ts';

const formFields = {
  provider: z.string(),
  region: z.string().optional(),
  endpoint: z.string().optional(),
  protocol: z.string().optional(),
  samplingRatio: z.string().optional(),
  fields: z.record(z.string(), z.string()).default({}).describe("By the ids of the provider's fields."),
};

export const addBackendBody = z.strictObject({ ...formFields, ...saveOptions });
export type AddBackend = z.input<typeof addBackendBody>;

export const removeBackendBody = z.strictObject(saveOptions).nullish();

export const backendRemovedSchema = z.object({
  ...savedSchema.shape,
  stillSending: z
    .array(z.string())
    .describe('Databases that go on sending, through an endpoint of their own.'),
});
export type BackendRemoved = z.infer<typeof backendRemovedSchema>;

export const testBackendBody = z
  .strictObject({ ...editFields, form: z.strictObject(formFields).optional() })
  .nullish()
  .describe('Settings to test as if they were saved. Without any, the saved ones are tested.');
export type TestBackend = z.input<typeof testBackendBody>;

export const backendTestSchema = z.object({
  backend: z.string(),
  ok: z.boolean(),
  results: z.array(
    z.object({
      signal: z.enum(SIGNALS),
      protocol: z.enum(PROTOCOLS),
      target: z.string(),
      outcome: z.enum(OUTCOMES),
      message: z.string(),
      durationMs: z.number(),
    }),
  ),
});
export type BackendTest = z.infer<typeof backendTestSchema>;

export const workloadDeliveriesSchema = z.object({
  uri: z.string(),
  state: z.enum(['running', 'stopped']),
  pending: z.boolean().describe('It waits for a restart, so its pods do not have the newest backends.'),
  backends: z.array(
    z.object({
      name: z.string(),
      active: z.boolean(),
      problem: z.string().optional(),
      signals: z.array(z.enum(SIGNALS)).describe('Those that it has somewhere to send.'),
    }),
  ),
  pods: z.array(podDeliveriesSchema),
});
export type WorkloadDeliveries = z.infer<typeof workloadDeliveriesSchema>;
