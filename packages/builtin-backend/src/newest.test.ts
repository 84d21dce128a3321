import { expect, test } from 'vitest';
import { Newest } from './newest.ts';

function newestOf(count, records) {
  const newest = new Newest(count);
  for (const [time, record] of records.entries()) newest.offer(BigInt(time), record);
  return newest.oldestFirst();
}

test('an answer has up to 32 MiB, however much was read for it', () => {
  const records = Array(10_000).fill('x'.repeat(2 ** 20 - 2));

  expect(newestOf(32, records.slice(0, 70))).toHaveLength(32);
  expect(() => newestOf(33, records)).toThrow('more than 32 MiB');
  expect(() => newestOf(10_000, records)).toThrow('more than 32 MiB');
});
