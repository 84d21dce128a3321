import { setImmediate as nextTurn } from 'node:timers/promises';

/** Runs one piece of a long job, after a pause if the job has had its slice of this turn. */
export type Pace = <Result>(piece: () => Result) => Promise<Awaited<Result>>;

/** A lone save needs some forty turns of the event loop, and each waits for every long job's slice. */
export function createPace(sliceMs = 1): Pace {
  let endsAt = performance.now() + sliceMs;
  let pause: Promise<void> | undefined;

  return async <Result>(piece: () => Result): Promise<Awaited<Result>> => {
    while (performance.now() > endsAt) {
      pause ??= nextTurn().then(() => {
        [pause, endsAt] = [undefined, performance.now() + sliceMs];
      });
      await pause;
    }
    return await piece();
  };
}
