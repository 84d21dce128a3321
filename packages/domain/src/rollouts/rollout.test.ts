import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { anyMoves, Life, play } from '../workloads/life.fixture.ts';
import { pauseRollout, resumeRollout } from './control.ts';
import { holdsSlot, membershipOf, stateOf, tallyMoves } from './rollout.ts';
import { STANDINGS } from './standing.ts';

const EMPTY = { id: 1, paused: false, excused: 0, ...Object.fromEntries(STANDINGS.map((name) => [name, 0])) };

/** Each rollout's standings, without the zeros, folded from every `every`th status as a batch would. */
function talliesOf({ statuses }, every = 1) {
  const tallies = {};
  const seen = statuses.filter((_, index) => (statuses.length - 1 - index) % every === 0).map(membershipOf);
  for (const { rollout, standing, by } of seen.flatMap((after, index) =>
    tallyMoves(seen[index - 1], after),
  )) {
    const { [standing]: count = 0, ...others } = tallies[rollout] ?? {};
    tallies[rollout] = count + by === 0 ? others : { ...others, [standing]: count + by };
  }
  return tallies;
}

test.each([
  ['queued', (life) => life.save('b')],
  ['restarting', (life) => life.save('b').admit()],
  ['done', (life) => life.save('b').settle()],
  ['unchanged', (life) => life.refresh()],
  ['deferred', (life) => life.save('b').admit().end('deferred')],
  ['done', (life) => life.save('b').admit().end('deferred').end('completed')],
  ['failed', (life) => life.save('bad').settle().save('b').settle()],
  ['failed', (life) => life.save('b').admit().end('failed').end('completed')],
  ['superseded', (life) => life.save('b').admit().save('c')],
  ['superseded', (life) => life.save('b').stop()],
])('a workload counts as %s (%#)', (standing, act) => {
  expect(talliesOf(act(new Life().settle()))[2]).toEqual({ [standing]: 1 });
});

test('a workload counts once in each of its rollouts, and is awaited only by the one that it is in', async () => {
  await fc.assert(
    fc.property(anyMoves, fc.integer({ min: 1, max: 3 }), (moves, every) => {
      const life = play(moves);
      const now = membershipOf(life.status);

      for (const [id, tally] of Object.entries(talliesOf(life, every))) {
        expect(Object.values(tally)).toEqual([1]);
        const awaited = ['queued', 'restarting'].find((standing) => tally[standing]);
        const current = Number(id) === now?.rollout && ['queued', 'restarting'].includes(now.standing);
        expect(awaited).toBe(current ? now.standing : undefined);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('a slot lasts from the attempt through its rollback, and a stop takes none', () => {
  const life = new Life().settle();
  const steps = [
    () => life.save('bad'),
    () => life.admit(),
    () => life.end('failed'),
    () => life.retreat(),
    () => life.end('completed'),
    () => life.stop().retreat(),
  ];
  expect(steps.map((step) => holdsSlot(step().status))).toEqual([false, true, true, true, false, false]);
});

test.each([
  [{ queued: 1 }, 'running'],
  [{ restarting: 1, failed: 1, paused: true }, 'running'],
  [{ queued: 1, paused: true }, 'paused'],
  [{ queued: 1, failed: 1, paused: true }, 'halted'],
  [{ queued: 1, failed: 1, excused: 1 }, 'running'],
  [{ queued: 1, failed: 2, excused: 1 }, 'halted'],
  [{ done: 1, failed: 1, excused: 1 }, 'failed'],
  [{ deferred: 1, superseded: 1, unchanged: 1 }, 'completed'],
])('%j is %s', (tally, state) => {
  expect(stateOf({ ...EMPTY, ...tally })).toBe(state);
});

test('pausing and resuming record only what changes something', () => {
  const origin = { subject: 'pxt://acme' };

  expect(pauseRollout({ ...EMPTY, queued: 1, paused: true }, origin)).toBeUndefined();
  expect(resumeRollout({ ...EMPTY, queued: 1 }, origin)).toBeUndefined();
  expect(resumeRollout({ ...EMPTY, queued: 1, failed: 2 }, origin).data).toMatchObject({
    rollout: 1,
    excused: 2,
  });
  for (const control of [pauseRollout, resumeRollout]) {
    expect(() => control({ ...EMPTY, done: 1 }, origin)).toThrow('no workload left');
  }
});
