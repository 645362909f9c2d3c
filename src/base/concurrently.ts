/** Maps with a few calls under way at once. After a failure no more are started. */
export async function mapConcurrently<T, Result>(
  items: readonly T[],
  limit: number,
  map: (item: T) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = [...items.entries()].reverse();
  const work = async () => {
    try {
      for (let next = queue.pop(); next; next = queue.pop()) results[next[0]] = await map(next[1]);
    } finally {
      queue.length = 0;
    }
  };
  await Promise.all(Array.from({ length: limit }, work));
  return results;
}
