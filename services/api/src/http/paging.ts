import type { Page, PageQuery } from '@outfall/contract';

/** The cursor is the last name of a page, so additions and removals neither skip nor repeat an item. */
export function pageBy<Item>(
  items: Iterable<Item>,
  nameOf: (item: Item) => string,
  query: PageQuery,
): Page<Item> {
  const { cursor = '', limit } = query;
  const after = [...items]
    .filter((item) => nameOf(item) > cursor)
    .sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  const last = after.length > limit ? after[limit - 1] : undefined;
  return { items: after.slice(0, limit), next: last === undefined ? null : nameOf(last) };
}

/** For lists that are ordered by position. `found` holds one item more than `limit` if there is a next page. */
export function newestFirst<Item>(
  found: readonly Item[],
  positionOf: (item: Item) => number,
  limit: number,
): Page<Item> {
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { items: found.slice(0, limit), next: last === undefined ? null : String(positionOf(last)) };
}
