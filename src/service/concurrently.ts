/**
 * Works on `width` items at a time, and takes no item before there is room for it. After a failure no more are
 * taken, and the failure is thrown once the rest have ended.
 */
export async function forEachConcurrently<Item>(
  items: AsyncGenerator<Item> | IterableIterator<Item>,
  width: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const failures: unknown[] = [];
  const lane = async (): Promise<void> => {
    try {
      for await (const item of items) {
        if (failures.length > 0) return;
        await work(item);
      }
    } catch (error) {
      failures.push(error);
    }
  };
  await Promise.all(Array.from({ length: width }, lane));
  if (failures.length > 0) throw failures[0];
}
