import { ROLLOUT_STATES } from '@outfall/domain';
import { z } from 'zod';
import { historyQuery } from './history.ts';
import { yesOrNo } from './shapes.ts';

export const rolloutSchema = z
  .object({
    id: z.int().describe('The position of the command that began it.'),
    uri: z.string(),
    command: z.string().describe("That command's event type."),
    actor: z.string(),
    time: z.iso.datetime(),
    state: z.enum(ROLLOUT_STATES),
    queued: z.int(),
    restarting: z.int(),
    done: z.int(),
    unchanged: z.int().describe('They ran that revision already.'),
    deferred: z.int().describe('They have no pods to restart, and take the revision when they have.'),
    failed: z.int(),
    superseded: z.int().describe('A later command gave them another target first.'),
  })
  .meta({ id: 'Rollout' });
export type RolloutView = z.infer<typeof rolloutSchema>;

export const rolloutsQuery = historyQuery
  .pick({ limit: true, cursor: true })
  .extend({ unfinished: yesOrNo.optional().describe('Only those with workloads queued or restarting.') });
