import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Draft, evolve, Refusal, type State } from '@outfall/domain';
import type { Erasure, Head, NewAnswer, NewRun, NewValue } from '@outfall/event-store';
import type { Answered, Command } from './command.ts';

/** A save can touch every database of its organization, and a run of those must not hold the process. */
const MAX_HOLD_MS = 20;

export interface Waiting {
  readonly command: Command<object>;
  readonly deadline: number;
  resolve(answer: Answered<object>): void;
  reject(error: unknown): void;
}

export interface Decided {
  readonly run: NewRun;
  readonly state: State;
  readonly waiting: readonly Waiting[];
  /** Gives each command its answer or its refusal, once the run is accepted. */
  settle(head: Head): void;
}

/** Decides one stream's commands in turn, each against the state that those before it lead to. */
export async function decideRun(
  stream: string,
  initial: State,
  from: Head,
  waiting: readonly Waiting[],
): Promise<Decided> {
  const drafts: Draft[] = [];
  const values: NewValue[] = [];
  const answers: NewAnswer[] = [];
  const erasures: Erasure[] = [];
  const replies: ((head: Head) => void)[] = [];
  let state = initial;
  let pauseAt = performance.now() + MAX_HOLD_MS;

  for (const { command, deadline, resolve, reject } of waiting) {
    if (performance.now() > pauseAt) {
      await nextTurn();
      pauseAt = performance.now() + MAX_HOLD_MS;
    }
    try {
      if (performance.now() > deadline) throw overloaded();
      const decision = await command.decide(state, from.version + drafts.length + 1);
      if (decision.change && command.draft) {
        const draft = command.draft(decision.change);
        state = evolve(state, decision.change, from.version + drafts.length + 1);
        decision.evolved?.(state);
        drafts.push(draft);
        values.push(...(decision.values ?? []));
        for (const erasure of decision.erasures ?? []) erasures.push(erasure);
      }
      const version = from.version + drafts.length;
      const answer = { recorded: decision.change !== undefined, ...decision.answer };
      const stored = command.idempotency?.store(answer, version);
      if (stored) answers.push({ erasedWith: decision.answerErasedWith, ...stored });
      replies.push((head) => {
        const position = version === from.version ? from.position : head.position - (head.version - version);
        resolve({ position, ...answer });
      });
    } catch (error) {
      replies.push(() => reject(error));
    }
  }
  return {
    run: { stream, expected: from.hash, drafts, values, answers, erasures },
    state,
    waiting,
    settle: (head) => {
      for (const reply of replies) reply(head);
    },
  };
}

export function overloaded(): Refusal {
  return new Refusal(
    'unavailable',
    'The server has too many writes waiting, and did not store this one. Try again.',
  );
}
