import { addStep, joinCauses, type Step } from '@outfall/domain';

/**
 * Collects one workload's steps, to the same end as `addStep`. That copies every cause for each step, which many
 * saves on a large organization cannot afford. So of like steps in a row, only the last and the causes are kept.
 */
export class Burst {
  #earlier: readonly Step[] = [];
  #last: Step;
  #causes: number[];

  constructor(first: Step) {
    this.#last = first;
    this.#causes = [...first.causes];
  }

  add(step: Step): void {
    if (!isLike(this.#last, step)) [this.#earlier, this.#causes] = [this.steps(), []];
    this.#last = step;
    this.#causes.push(...step.causes);
  }

  steps(): Step[] {
    return addStep(this.#earlier, { ...this.#last, causes: joinCauses([], this.#causes) });
  }
}

function isLike(a: Step, b: Step): boolean {
  return (
    a.release === b.release && a.withdrawn === b.withdrawn && a.scrub === b.scrub && a.request === b.request
  );
}
