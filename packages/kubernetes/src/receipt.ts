import { z } from 'zod';
import type { Controller } from './api/controllers.ts';
import { RECEIPT_ANNOTATION } from './names.ts';

const attempt = z.number();

const receiptSchema = z.object({
  workload: z.string(),
  address: z.string(),
  /** Absent once the workload is deleted. The receipt stays, to turn away a patch that comes late. */
  intent: z
    .discriminatedUnion('state', [
      z.object({ attempt, state: z.literal('running'), revision: z.string(), request: z.number() }),
      z.object({ attempt, state: z.literal('stopped') }),
      z.object({ attempt, state: z.literal('detached') }),
    ])
    .optional(),
  atMs: z.number(),
  /** While stopped or removed: how many it had. */
  replicas: z.number().optional(),
  /** Its pods were ready on the platform's own template when Outfall first came, and it has not been stopped since. */
  servedAlone: z.literal(true).optional(),
  /** Digests of Outfall's part of the template, and of the platform's part that it was fitted to. */
  ours: z.string().optional(),
  theirs: z.string().optional(),
  /** The first few keys that the application does not get, because the platform sets them. */
  withheld: z.string().optional(),
  repairedAtMs: z.array(z.number()).optional(),
});

/** What Outfall last did to a controller. It lies outside the pod template, so changing it restarts nothing. */
export type Receipt = z.infer<typeof receiptSchema>;

export type HeldIntent = NonNullable<Receipt['intent']>;

export function receiptOn({ metadata }: Controller): Receipt | undefined {
  try {
    return receiptSchema.parse(JSON.parse(metadata?.annotations?.[RECEIPT_ANNOTATION] ?? ''));
  } catch {
    return undefined;
  }
}

export function asAnnotation(receipt: Receipt): Record<string, string> {
  return { [RECEIPT_ANNOTATION]: JSON.stringify(receipt) };
}
