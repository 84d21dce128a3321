import { SIGNALS, type WorkloadRef } from '@outfall/domain';
import { z } from 'zod';

export const deliverySchema = z.object({
  backend: z.string(),
  signal: z.enum(SIGNALS),
  sent: z.number().describe('Records that the backend accepted since the collector started.'),
  failed: z.number().describe('Records given up on. Those still being retried count as queued.'),
  queuedBytes: z
    .number()
    .describe('Waiting to be sent or retried. The collector measures its queues in bytes.'),
  lastError: z
    .object({
      at: z.iso.datetime(),
      message: z.string().describe("In Outfall's words: a backend's own answer could echo a credential."),
      retrying: z.boolean().describe('Whether the records were kept for another try.'),
    })
    .nullable(),
});
export type Delivery = z.infer<typeof deliverySchema>;

const pod = { pod: z.string(), revision: z.string().nullable() };

export const podDeliveriesSchema = z.discriminatedUnion('known', [
  z.object({
    ...pod,
    known: z.literal(true),
    readAt: z.iso.datetime(),
    deliveries: z.array(deliverySchema).describe('A backend that has had nothing to send may be absent.'),
  }),
  z.object({ ...pod, known: z.literal(false), reason: z.string() }),
]);
export type PodDeliveries = z.infer<typeof podDeliveriesSchema>;

/** The API's part of a runtime. It needs no `start`. */
export interface DeliveryReader {
  /** What each pod's collector says of itself. Empty where the workload has no pod. */
  deliveries(workload: WorkloadRef): Promise<PodDeliveries[]>;
}
