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
