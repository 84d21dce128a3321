import { ROLES } from '@outfall/domain';
import { z } from 'zod';
import { acceptedSchema, line, pageQuery, reason } from './shapes.ts';

export const createTokenBody = z.strictObject({
  name: line(100).min(1),
  role: z.enum(ROLES),
  scope: z.string().describe('pxt://ORG, pxt://ORG:DB, or pxt:// for the fleet.'),
  owner: line(200).min(1).optional().describe("Who answers for it. By default, the creating token's owner."),
  expiresAt: z.iso.datetime({ offset: true, error: 'must be an RFC 3339 time' }).optional(),
  reason,
});
export type CreateToken = z.input<typeof createTokenBody>;

export const tokenSchema = z.object({
  id: z.string(),
  name: z.string(),
  role: z.enum(ROLES),
  scope: z.string(),
  owner: z.string(),
  expiresAt: z.iso.datetime().optional(),
});
export type TokenView = z.infer<typeof tokenSchema>;

export const tokenCreatedSchema = acceptedSchema.extend({
  ...tokenSchema.shape,
  token: z.string().describe('Shown this once.'),
});
export type TokenCreated = z.infer<typeof tokenCreatedSchema>;

export const tokensQuery = pageQuery.extend({ scope: z.string().optional() });

export const callerSchema = tokenSchema
  .pick({ role: true, scope: true, expiresAt: true })
  .extend({ actor: z.string() });
export type CallerView = z.infer<typeof callerSchema>;
