/** As facts. An empty text is quoted, or it would look like no attribute at all. */
export function attributeFacts(...sets: readonly Record<string, unknown>[]): [string, string][] {
  const merged = new Map(sets.flatMap((set) => Object.entries(set)));
  return [...merged].map(([name, value]) => [
    name,
    (typeof value === 'string' && value) || JSON.stringify(value),
  ]);
}
