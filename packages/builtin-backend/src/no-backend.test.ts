import { Refusal } from '@outfall/domain';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { expect, test } from 'vitest';
import { builtinBackend } from './index.ts';

test.each(['spans', 'logs'] as const)(
  'without a built-in backend, reading %s is refused with the cause',
  async (read) => {
    const reading = builtinBackend({ kind: 'none' })[read](collectorInputs({}).workload, {
      since: new Date(),
      tail: 1,
    });

    await expect(reading).rejects.toThrow(Refusal);
    await expect(reading).rejects.toThrow('OUTFALL_BUILTIN=none');
  },
);
