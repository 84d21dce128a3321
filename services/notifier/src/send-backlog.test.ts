import { expect, test } from 'vitest';
import { retryMs } from './send-backlog.ts';

test('the pause doubles up to five minutes, however long a receiver has failed', () => {
  expect([1, 2, 3, 11, 100_000].map((failures) => retryMs(failures, 0))).toEqual([
    400, 800, 1600, 300_000, 300_000,
  ]);
  expect(retryMs(100_000, 1)).toBe(225_000);
});
