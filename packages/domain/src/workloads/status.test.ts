import { expect, test } from 'vitest';
import { Life, WORKLOAD } from './life.fixture.ts';
import { evolveStatus } from './status.ts';
import { resolution } from './steps.ts';

test('a restart and a change of plan call for provisioning, and a save does not', () => {
  const life = new Life();
  expect(life.save('b').status.provisionAsOf).toBe(1);
  expect(life.restart().status.provisionAsOf).toBe(3);

  const step = { workload: WORKLOAD, asOf: 4, causes: [4], rollout: 4, project: {}, plan: 'community' };
  expect(evolveStatus(life.status, resolution(step, [])).provisionAsOf).toBe(4);
});
