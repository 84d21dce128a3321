import { useDatabase } from '@outfall/testkit/migrated-database';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Lease } from './lease.ts';

const postgres = useDatabase();
const setRow = (row) => postgres.db.updateTable('consumers').set(row).where('name', '=', 'relay').execute();

beforeEach(async () => {
  await setRow({ position: 10, leader: null });
  vi.useFakeTimers({ toFake: ['performance'] });
});
afterEach(() => vi.useRealTimers());

async function publishedThrough(position, db = postgres.db) {
  const lease = new Lease(db);
  await lease.position();
  lease.advance(position);
  vi.advanceTimersByTime(lease.msUntilRenewal);
  return lease;
}

test('one relay leads, and the next goes on where it resigned', async () => {
  const first = await publishedThrough(20);
  expect(await new Lease(postgres.db).position()).toBeUndefined();

  await first.resign();

  expect(await new Lease(postgres.db).position()).toBe(20);
});

test.each([
  ['nothing has changed', { enabled: true }, 20],
  ['a republish or a new epoch has ended the lease', { leader: null }, 10],
  ['a standby that was behind has taken over', { position: 5 }, 5],
])('when %s, it skips no event', async (_, row, next) => {
  const lease = await publishedThrough(20);

  await setRow(row);

  expect(await lease.position()).toBe(next);
});

test('a republish outlasts a renewal whose answer was lost', async () => {
  const transformResult = vi.fn(async ({ result }) => result);
  const db = postgres.db.withPlugin({ transformQuery: ({ node }) => node, transformResult });
  const lease = await publishedThrough(20, db);
  await setRow({ leader: null });

  transformResult.mockRejectedValueOnce(new Error('lost'));
  await expect(lease.position()).rejects.toThrow('lost');

  expect(await lease.position()).toBe(10);
});
