/** Keeps an event small however long a burst lasts. */
export const MAX_CAUSES = 1000;

/** Past the limit the middle goes: the oldest tells what is still unsettled, and the newest what runs. */
export function joinCauses(earlier: readonly number[], later: readonly number[]): readonly number[] {
  const last = earlier.at(-1) ?? 0;
  const all = [...earlier, ...later.filter((position) => position > last)];
  return all.length > MAX_CAUSES ? all.toSpliced(1, all.length - MAX_CAUSES) : all;
}
