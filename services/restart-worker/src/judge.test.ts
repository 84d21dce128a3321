import { expect, test } from 'vitest';
import { createJudge } from './judge.ts';

test('the deadline runs only while the pods are on their way, and anew for each attempt', () => {
  let now = 0;
  const judge = createJudge(1000, () => now);
  const stageAt = (ms, phase, number = 1) => {
    now = ms;
    return judge('workload', { number }, { phase, pods: [] })?.stage;
  };

  expect([stageAt(0, 'progressing'), stageAt(5000, 'waiting')]).toEqual([undefined, undefined]);
  expect([stageAt(9000, 'progressing'), stageAt(9999, 'progressing')]).toEqual([undefined, undefined]);
  expect([stageAt(10_000, 'progressing', 2), stageAt(10_000, 'progressing')]).toEqual([undefined, 'failed']);
});

test('each pod that comes up starts the deadline anew, but only once', () => {
  let now = 0;
  const judge = createJudge(1000, () => now);
  const stageAt = (ms, ...ready) => {
    now = ms;
    const pods = ready.map((name) => ({ name, revision: 'r', ready: true }));
    return judge('workload', { number: 1, revision: 'r' }, { phase: 'progressing', pods })?.stage;
  };

  const stages = [stageAt(0, 'a'), stageAt(900, 'a', 'b'), stageAt(1800, 'b'), stageAt(1850, 'a', 'b')];
  expect([...stages, stageAt(2800, 'a')]).toEqual(Array(5).fill(undefined));
  expect(stageAt(2850, 'a', 'b')).toBe('failed');
});

test('an attempt that was deferred gets its deadline once its pods begin to roll', () => {
  let now = 0;
  const judge = createJudge(1000, () => now);
  const stageAt = (ms, phase) => {
    now = ms;
    return judge('workload', { number: 1, outcome: 'deferred' }, { phase, pods: [] })?.stage;
  };

  expect([stageAt(0, 'idle'), stageAt(5000, 'progressing'), stageAt(6000, 'progressing')]).toEqual([
    undefined,
    undefined,
    'failed',
  ]);
});
