import type { Page, PageQuery } from '@outfall/contract';

/** The cursor is the last name of a page, so additions and removals neither skip nor repeat an item. */
export function pageBy<Item>(
  items: Iterable<Item>,
  nameOf: (item: Item) => string,
  query: PageQuery,
): Page<Item> {
  const { cursor = '', limit } = query;
  const byName = (a: Item, b: Item): number => (nameOf(a) < nameOf(b) ? -1 : 1);
  // Sorting all of a long list for each of its pages would cost more than sending it.
  const after: Item[] = [];
  let bound: string | undefined;
  for (const item of items) {
    const name = nameOf(item);
    if (name <= cursor || (bound !== undefined && name > bound)) continue;
    if (after.push(item) <= 2 * limit) continue;
    after.sort(byName).length = limit + 1;
    bound = nameOf(after[limit] as Item);
  }
  after.sort(byName);
  const last = after.length > limit ? after[limit - 1] : undefined;
  return { items: after.slice(0, limit), next: last === undefined ? null : nameOf(last) };
}

/** For lists that are ordered by position. Unless `more` tells, an item past `limit` shows that there is a next page. */
export function newestFirst<Item>(
  found: readonly Item[],
  positionOf: (item: Item) => number,
  limit: number,
  more = found.length > limit,
): Page<Item> {
  const items = found.slice(0, limit);
  const last = more ? items.at(-1) : undefined;
  return { items, next: last === undefined ? null : String(positionOf(last)) };
}
