import { parseDuration } from '@outfall/domain';
import { z } from 'zod';
import { digits, type Page } from './shapes.ts';

export const telemetryQuery = z.strictObject({
  since: z
    .string()
    .transform(parseDuration)
    .pipe(z.number({ error: 'must be a duration such as 30s, 10m, 1h or 2d' }))
    .prefault('1h'),
  tail: digits(1, 10_000).default(200).describe('How many of the newest.'),
  trace: z
    .string()
    .regex(/^[0-9a-f]{32}$/, 'must be 32 lowercase hex digits')
    .optional(),
});

export const telemetryWindow = {
  since: z.iso.datetime().describe('Where the window starts.'),
  notice: z.string().optional().describe('Says so if the plan keeps less than was asked for.'),
};

export type TelemetryPage<Item> = Page<Item> & { since: string; notice?: string };
