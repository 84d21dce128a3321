import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { epochOf, intentOf, isAhead } from './intents.ts';

const BACKUP_ENDS = 100;
const number = fc.integer({ min: 1, max: 999_999 });
const epoch = fc.integer({ min: 1, max: 2 ** 31 - 2 });

const restart = (number, asOf, revision) => ({ number, action: 'restart', asOf, revision, request: asOf });
const recoveredAs = (next, before) => (position) => (position > BACKUP_ENDS ? next : before);

test('a command from after a recovery outranks whatever was lost, and never repeats its request', async () => {
  await fc.assert(
    fc.property(epoch, number, number, (before, lostNumber, newNumber) => {
      const lost = intentOf(restart(lostNumber, 101, 'same'), () => before);
      const fresh = intentOf(restart(newNumber, 101, 'same'), recoveredAs(before + 1, before));

      expect([isAhead(lost, fresh), isAhead(fresh, lost)]).toEqual([false, true]);
      expect(fresh.request).not.toBe(lost.request);
      expect([epochOf(lost), epochOf(fresh)]).toEqual([before, before + 1]);
    }),
    { seed: 1 },
  );
});

test('a restart that the backup left unfinished does not take a pod back from a lost one', () => {
  const unfinished = intentOf(restart(4, 99, 'older'), recoveredAs(500, 1));
  const held = (...attempt) => intentOf(restart(...attempt), () => 1);

  expect(isAhead(held(3, 90, 'oldest'), unfinished)).toBe(false);
  expect(isAhead(held(4, 99, 'older'), unfinished)).toBe(false);
  expect(isAhead(held(4, 120, 'lost'), unfinished)).toBe(true);
  expect(isAhead(held(9, 150, 'lost'), unfinished)).toBe(true);
});
