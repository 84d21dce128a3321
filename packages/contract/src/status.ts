import { z } from 'zod';

export const statusSchema = z
  .object({
    head: z.int().describe("The position of the scope's newest event."),
    epoch: z.int(),
    applied: z.int().describe('Every command up to this position has had all its effects.'),
    settled: z
      .boolean()
      .describe('Every accepted command has had all its effects, and they are all in Kafka.'),
    consumers: z.array(
      z.object({
        name: z.string(),
        lag: z.int().describe('Events that it has not handled.'),
        lagSeconds: z
          .number()
          .optional()
          .describe("The age of the oldest of them, or zero. Only in the whole fleet's status."),
        tasks: z.int().describe('Workloads that it has yet to deal with.'),
        parked: z.int().describe('Streams whose next event fails, and is being tried again.'),
      }),
    ),
    waiting: z
      .array(z.object({ consumer: z.string(), subject: z.string(), note: z.string() }))
      .describe('Up to 20 of the things that are held up, and by what.'),
    failures: z
      .array(
        z.object({
          kind: z.enum(['workload', 'rollout']),
          subject: z.string(),
          position: z.int(),
          error: z.string(),
        }),
      )
      .describe('Up to 100 workloads whose last start or restart failed, and as many halted rollouts.'),
    notices: z.array(z.object({ service: z.string(), message: z.string() })),
  })
  .meta({ id: 'Status' });
export type Status = z.infer<typeof statusSchema>;
