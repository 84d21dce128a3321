import { z } from 'zod';

/** An event is sent if it passes all that are given. They mean what the history's filters do. */
export const webhookFiltersSchema = z.object({
  database: z.string().optional(),
  key: z.string().optional(),
  backend: z.string().optional(),
  actor: z.string().optional(),
  type: z.array(z.string()).readonly().optional(),
});
export type WebhookFilters = z.infer<typeof webhookFiltersSchema>;

export const namedWebhookSchema = z.object({
  id: z.string(),
  origin: z.string().describe('The rest of the URL may be a credential, and is stored as one.'),
});

export const addedWebhookSchema = namedWebhookSchema.extend({
  filters: webhookFiltersSchema,
  internal: z.literal(true).optional().describe('The operator named an address that tenants may not.'),
});
export type AddedWebhook = z.infer<typeof addedWebhookSchema>;

export interface Webhook extends AddedWebhook {
  readonly databaseId?: string;
  readonly database?: string;
}
