import { isOutage } from '@outfall/postgres';

/**
 * Works on all items at once and, if that fails, on each alone, so that one bad item holds up no other.
 * An outage is nobody's fault: it is thrown, to be waited out.
 */
export async function isolate<Item>(
  items: readonly Item[],
  work: (items: readonly Item[]) => Promise<void>,
  failed: (item: Item, error: unknown) => Promise<void>,
): Promise<void> {
  try {
    await work(items);
  } catch (error) {
    if (isOutage(error)) throw error;
    for (const item of items)
      await (items.length === 1 ? failed(item, error) : isolate([item], work, failed));
  }
}
