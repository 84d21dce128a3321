import { webhookFiltersSchema } from '@outfall/domain';
import { z } from 'zod';
import { historyFilters } from './history.ts';
import { acceptedSchema, reason } from './shapes.ts';

const { database, key, backend, actor, type } = historyFilters;
const position = z.int('must be a position').min(0, 'must be a position');

export const addWebhookBody = z.strictObject({
  url: z.string().describe('Write-only. A user name and password in it are sent as Basic authentication.'),
  filters: z.strictObject({ database, key, backend, actor, type }).default({}),
  after: position.optional().describe('Start with the events after this position. By default, from now.'),
  reason,
});
export type AddWebhook = z.input<typeof addWebhookBody>;

export const replayWebhookBody = z.strictObject({
  after: position.describe('Go on with the events after this position, be it earlier or later.'),
  reason,
});

const webhookSettings = z.object({
  id: z.string(),
  scope: z.string(),
  origin: z.string().describe('The rest of the URL is never shown.'),
  filters: webhookFiltersSchema,
});

export const webhookSchema = webhookSettings.extend({
  state: z.enum(['current', 'sending', 'failing']),
  delivered: z.int().optional().describe('The position of the event that the receiver accepted last.'),
  failure: z
    .object({
      position: z.int().describe('Of the event that holds up the rest.'),
      error: z.string(),
      attempts: z.int(),
      since: z.iso.datetime(),
      retryAt: z.iso.datetime(),
    })
    .optional(),
});
export type WebhookView = z.infer<typeof webhookSchema>;

export const webhookAddedSchema = acceptedSchema.extend({
  ...webhookSettings.shape,
  secret: z.string().describe('Signs each request, as Standard Webhooks has it. Shown this once.'),
});
export type WebhookAdded = z.infer<typeof webhookAddedSchema>;
