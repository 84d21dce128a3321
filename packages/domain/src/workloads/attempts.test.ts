import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { holdsSlot } from '../rollouts/rollout.ts';
import { revisionsInUse } from './attempts.ts';
import { anyMoves, Life, play } from './life.fixture.ts';

const started = () => new Life().settle();

test.each([
  ['a save restarts once', (life) => life.save('b').settle(), ['restart b']],
  ['a save of the same inputs restarts nothing', (life) => life.save('a'), []],
  ['a save that is taken back before its turn restarts nothing', (life) => life.save('b').save('a'), []],
  [
    'a save that is taken back under way restarts again',
    (life) => life.save('b').admit().save('a'),
    ['restart b', 'restart a'],
  ],
  [
    'each requested restart happens, on the same revision',
    (life) => life.restart().settle().restart(),
    ['restart a', 'restart a'],
  ],
  ['a rollout leaves alone what runs its revision', (life) => life.refresh(), []],
  ['a save wakes no stopped workload', (life) => life.stop().save('b'), ['stop']],
  [
    'a start takes the newest revision',
    (life) => life.stop().settle().save('b').restart(),
    ['stop', 'start b'],
  ],
  [
    'a failure goes back, and is not tried again',
    (life) => life.save('bad').settle().save('bad'),
    ['restart bad', 'rollback a'],
  ],
  [
    'taking a failed save back restarts nothing',
    (life) => life.save('bad').settle().save('a'),
    ['restart bad', 'rollback a'],
  ],
  [
    'taking back a save whose requested restart failed restarts nothing',
    (life) => life.save('bad').restart().settle().save('a'),
    ['restart bad', 'rollback a'],
  ],
  [
    'a request tries a failed revision again',
    (life) => life.save('bad').settle().restart(),
    ['restart bad', 'rollback a', 'restart bad', 'rollback a'],
  ],
  [
    'a rollback goes to what last came up, not to what was last sent',
    (life) => life.save('b').admit().save('bad').admit(),
    ['restart b', 'restart bad', 'rollback a'],
  ],
])('%s', (_, act, sent) => {
  expect(act(started()).settle().sent()).toEqual(['start a', ...sent]);
});

test('a failure stays in view through its rollback, until the next release', () => {
  const life = started().save('bad').settle();
  expect(life.status).toMatchObject({ running: 'a', failure: 'Because.', restarts: 1 });
  expect(life.save('b').status.failure).toBeUndefined();
});

test('whatever came before, a workload comes to rest on what was saved, or says why not', async () => {
  await fc.assert(
    fc.property(anyMoves, (moves) => {
      const { status, inputs, running } = play(moves).settle();

      expect(holdsSlot(status)).toBe(false);
      if (!running) expect(status.running).toBeUndefined();
      else if (status.failure === undefined) expect(status.running).toBe(inputs);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('whatever came before, a good save and a restart each bring it up', async () => {
  await fc.assert(
    fc.property(anyMoves, (moves) => {
      const saved = play(moves).save('fix').settle();
      expect(saved.status).toMatchObject({ running: saved.running ? 'fix' : undefined, failure: undefined });

      const sent = saved.sent().length;
      expect(saved.restart().settle().sent().slice(sent)).toEqual([expect.stringMatching(/start fix$/)]);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('attempts are numbered without gaps, and each sends a revision that was still being kept', async () => {
  await fc.assert(
    fc.property(anyMoves, (moves) => {
      const { effects, statuses } = play(moves);
      const sent = effects.flatMap(({ type, data }, index) =>
        type.endsWith('.sent.v1') ? { ...data, kept: revisionsInUse(statuses[index - 1]) } : [],
      );

      expect(sent.map(({ attempt }) => attempt)).toEqual(sent.map((_, index) => index + 1));
      for (const { revision, kept } of sent) expect([undefined, ...kept]).toContain(revision);
      // The log drops a repeat of these, which would leave the status ahead of it.
      const keys = effects.map(({ type, data }) => `${type} ${data.asOf} ${data.attempt}`);
      expect(new Set(keys).size).toBe(keys.length);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
