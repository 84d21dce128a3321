import * as fc from 'fast-check';
import type { Effect } from '../events/effects.ts';
import { STANDARD_PORTS, type WorkloadRef } from '../workload.ts';
import { nextRestart, nextRetreat, type Outcome, outcomeOf } from './attempts.ts';
import { movesTheTarget, publication } from './publication.ts';
import { evolveStatus, type WorkloadStatus } from './status.ts';
import { resolution, type Step, withdrawal } from './steps.ts';

export const WORKLOAD: WorkloadRef = {
  id: 'w',
  organizationId: 'o',
  organization: 'acme',
  databaseId: 'd',
  database: 'orders',
  namespace: 'acme',
};

/** One workload, taken through the same rules as the three workers take it. A revision is named by its inputs. */
export class Life {
  status: WorkloadStatus = { workload: WORKLOAD, resolved: 0, plan: 'community', restarts: 0 };
  readonly effects: Effect[] = [];
  /** The status after each effect. */
  readonly statuses: WorkloadStatus[] = [];
  /** What was last saved, and whether it should run. */
  inputs = 'a';
  running = true;
  #position = 0;

  constructor() {
    this.restart();
  }

  save(inputs: string): this {
    this.inputs = inputs;
    return this.#command(this.running ? { release: 'automatic' } : {});
  }

  /** Also a start. */
  restart(): this {
    this.running = true;
    return this.#command({ release: 'explicit', request: this.#position + 1 });
  }

  refresh(): this {
    return this.running ? this.#command({ release: 'explicit' }) : this;
  }

  stop(): this {
    this.running = false;
    return this.#command({ withdrawn: 'stopped' });
  }

  admit(): this {
    return this.#record(nextRestart(this.status));
  }

  retreat(): this {
    return this.#record(nextRetreat(this.status));
  }

  end(stage: Outcome['stage']): this {
    const { attempt } = this.status;
    const open = attempt && attempt.outcome !== stage && attempt.outcome !== 'completed';
    if (!open || (attempt.outcome === 'failed' && stage === 'deferred')) return this;
    return this.#record(outcomeOf(WORKLOAD, attempt, { stage, detail: 'Because.' }));
  }

  /** Does all that is due. The revision `bad` fails, and any other comes up. */
  settle(): this {
    for (let round = 0; round < 10; round++) {
      const before = this.effects.length;
      this.end(this.status.attempt?.revision === 'bad' ? 'failed' : 'completed');
      if (this.retreat().effects.length === before && this.admit().effects.length === before) return this;
    }
    throw new Error('It does not come to rest.');
  }

  /** Such as `restart b`, oldest first. */
  sent(): string[] {
    return this.effects.flatMap(({ type, data }) =>
      type.endsWith('.sent.v1')
        ? `${type.split('.')[1]} ${('revision' in data && data.revision) || ''}`.trim()
        : [],
    );
  }

  #command(meaning: Pick<Step, 'release' | 'request' | 'withdrawn'>): this {
    const asOf = ++this.#position;
    const step: Step = {
      workload: WORKLOAD,
      asOf,
      causes: [asOf],
      rollout: asOf,
      project: {},
      plan: 'pro',
      ...meaning,
    };
    this.#record(step.withdrawn ? withdrawal(step, step.withdrawn) : resolution(step, []));
    const { status, inputs } = this;
    if (!status.release || !movesTheTarget(status, status.release, inputs)) return this;
    return this.#record(
      publication(status, status.release, { revision: inputs, inputs, ports: STANDARD_PORTS }),
    );
  }

  #record(effect: Effect | undefined): this {
    if (!effect) return this;
    this.status = evolveStatus(this.status, effect);
    this.effects.push(effect);
    this.statuses.push(this.status);
    return this;
  }
}

const MOVES = [
  'save a',
  'save b',
  'save bad',
  'restart',
  'refresh',
  'stop',
  'admit',
  'admit',
  'retreat',
  'end completed',
  'end completed',
  'end failed',
  'end deferred',
];

/** Commands, admissions and outcomes in any order. */
export const anyMoves: fc.Arbitrary<string[]> = fc.array(fc.constantFrom(...MOVES), {
  maxLength: 40,
  size: 'max',
});

export function play(moves: readonly string[]): Life {
  const life = new Life();
  for (const [verb, argument] of moves.map((move) => move.split(' ')))
    life[verb as 'save'](argument as string);
  return life;
}
