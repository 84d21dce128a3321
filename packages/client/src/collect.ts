/** A listing as an array. No page is fetched once `most` items are in hand. */
export async function collect<Item>(listing: AsyncIterable<Item>, most = Infinity): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of listing) {
    if (items.push(item) >= most) break;
  }
  return items;
}
