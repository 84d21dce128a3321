import { z } from 'zod';
import { historyFilters } from './history.ts';
import { digits, yesOrNo } from './shapes.ts';

export const eventStreamQuery = z.strictObject({
  ...historyFilters,
  after: digits(0, Number.MAX_SAFE_INTEGER)
    .optional()
    .describe('Start after this position. The header `Last-Event-ID` wins over it. By default, from now.'),
  epoch: digits(1, Number.MAX_SAFE_INTEGER)
    .optional()
    .describe("The epoch that `after` belongs to. By default, the log's present one."),
  follow: yesOrNo.default(true).describe('With `false`, the stream ends where the log does.'),
});
export type EventStreamQuery = z.output<typeof eventStreamQuery>;

/** The data of the message `rewind`. */
export const rewindSchema = z.object({ position: z.int(), epoch: z.int() });

/** The data of the message `end`, the last of a stream. */
export const streamEndSchema = z.object({
  code: z
    .enum(['complete', 'unauthenticated', 'not_found', 'unavailable'])
    .describe('`unavailable` asks the reader to connect again.'),
  detail: z.string(),
});
export type StreamEnd = z.infer<typeof streamEndSchema>;
