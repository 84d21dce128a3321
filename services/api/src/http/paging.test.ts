import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { pageBy } from './paging.ts';

test('the pages of any list hold each name once, in order', async () => {
  const lists = fc.uniqueArray(fc.string({ minLength: 1 }), { maxLength: 60, size: 'max' });
  await fc.assert(
    fc.property(lists, fc.integer({ min: 1, max: 8 }), (names, limit) => {
      const pages = [pageBy(names, String, { limit })];
      while (pages.at(-1).next !== null)
        pages.push(pageBy(names, String, { limit, cursor: pages.at(-1).next }));

      expect(pages.flatMap(({ items }) => items)).toEqual(names.toSorted());
      expect(pages).toHaveLength(Math.max(1, Math.ceil(names.length / limit)));
    }),
    { seed: 8 },
  );
});
