import { INITIAL_STATE } from '@outfall/domain';
import { expect, onTestFinished, test, vi } from 'vitest';
import { decideRun } from './decide-run.ts';

test('other work gets a turn between commands that take long to decide', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const order = [];
  function decide() {
    order.push('command');
    vi.advanceTimersByTime(100);
    return { answer: {} };
  }
  setImmediate(() => order.push('other work'));

  const waiting = { command: { decide }, deadline: Infinity };
  await decideRun('fleet', INITIAL_STATE, { version: 0 }, [waiting, waiting]);

  expect(order).toEqual(['command', 'other work', 'command']);
});
