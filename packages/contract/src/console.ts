import { z } from 'zod';

export const consoleLinkSchema = z.object({
  path: z.string().describe("Follows the server's URL. It works once."),
  expiresInSeconds: z.int(),
});
export type ConsoleLink = z.infer<typeof consoleLinkSchema>;
