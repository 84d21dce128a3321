import { setImmediate as nextTurn } from 'node:timers/promises';

/** A lone save needs some forty turns of the event loop, and each waits for every long job's slice. */
const SLICE_MS = 1;

/** Runs one piece of a long job, after a pause if the job has had its slice of this turn. */
export type Pace = <Result>(piece: () => Result) => Promise<Awaited<Result>>;

export function createPace(): Pace {
  let endsAt = performance.now() + SLICE_MS;
  let pause: Promise<void> | undefined;

  return async <Result>(piece: () => Result): Promise<Awaited<Result>> => {
    while (performance.now() > endsAt) {
      pause ??= nextTurn().then(() => {
        pause = undefined;
        endsAt = performance.now() + SLICE_MS;
      });
      await pause;
    }
    return await piece();
  };
}
