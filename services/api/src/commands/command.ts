import type { Change, Draft, State } from '@outfall/domain';
import type { NewAnswer, NewRun, NewValue } from '@outfall/event-store';

export interface Idempotency {
  readonly key: string;
  store(answer: object, version: number): NewAnswer;
}

export interface Decision<Answer> {
  /** Absent when there is nothing to change. */
  readonly change?: Change;
  readonly values?: readonly NewValue[];
  readonly erasures?: NewRun['erasures'];
  readonly answer: Answer;
  readonly answerErasedWith?: NewAnswer['erasedWith'];
  /** Told the state that the change leads to, before it is committed. */
  evolved?(state: State): void;
}

export interface Command<Answer> {
  readonly stream: string;
  readonly bytes: number;
  readonly idempotency?: Idempotency;
  /** Absent from a command that only stores its answer. */
  draft?(change: Change): Draft;
  /** `version` is the one that its event would get. It runs again if another replica wrote first. */
  decide(state: State, version: number): Decision<Answer> | Promise<Decision<Answer>>;
}

export type Answered<Answer> = Answer & { position: number; recorded: boolean };
