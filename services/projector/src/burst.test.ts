import { addStep } from '@outfall/domain';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Burst } from './burst.ts';

const anyMeaning = fc.constantFrom(
  () => ({}),
  () => ({ scrub: true }),
  () => ({ release: 'automatic' }),
  () => ({ release: 'explicit' }),
  (request) => ({ release: 'explicit', request }),
  () => ({ withdrawn: 'stopped' }),
);

test('a burst comes to the same steps as adding them one by one', async () => {
  await fc.assert(
    fc.property(fc.array(anyMeaning, { minLength: 1 }), (meanings) => {
      const steps = meanings.map((meaning, n) => ({ asOf: n + 1, causes: [n + 1], ...meaning(n + 1) }));
      const burst = new Burst(steps[0]);
      for (const step of steps.slice(1)) burst.add(step);

      expect(burst.steps()).toEqual(steps.reduce(addStep, []));
    }),
    { seed: 1, numRuns: 500 },
  );
});
