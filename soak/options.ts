import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { z } from 'zod';

const DEFAULT_FAULTS = 200;

const optionsSchema = z.object({
  seed: z.string().default(() => `${randomInt(1_000_000)}`),
  faults: z.coerce.number().int().positive().optional(),
  minutes: z.coerce.number().positive().optional(),
  only: z.string().default(''),
  embedded: z.boolean().default(false),
});

/** The run ends at whichever limit it reaches first. */
export function readOptions(): Required<z.output<typeof optionsSchema>> {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    options: { seed: text, faults: text, minutes: text, only: text, embedded: { type: 'boolean' } },
  });
  const { data, error } = optionsSchema.safeParse(values);
  if (error) throw new Error(z.prettifyError(error));
  const { minutes = Infinity, faults = data.minutes ? Infinity : DEFAULT_FAULTS } = data;
  return { ...data, faults, minutes };
}
