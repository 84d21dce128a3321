import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sizeBytes, splitIntoBatches } from './batches.ts';

test('batches keep every message in order, and only a lone message exceeds the limit', async () => {
  const message = fc.record({
    topic: fc.constant('changes'),
    key: fc.string(),
    value: fc.string({ unit: 'binary', maxLength: 200, size: 'max' }),
  });
  await fc.assert(
    fc.property(fc.array(message), fc.integer({ min: 1, max: 3000 }), (messages, limitBytes) => {
      const batches = splitIntoBatches(messages, limitBytes);

      expect(batches.flat()).toEqual(messages);
      expect(batches.filter((batch) => batch.length !== 1 && sizeBytes(batch) > limitBytes)).toEqual([]);
      if (sizeBytes(messages) <= limitBytes) expect(batches.length).toBeLessThanOrEqual(1);
    }),
    { seed: 1 },
  );
});
