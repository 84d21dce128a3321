import { EventEmitter } from 'node:events';
import { OPERATOR } from '@outfall/domain';
import { expect, test } from 'vitest';
import { Capacities } from './capacities.ts';

/** A socket's timeout ignores fake timers, so the test fires it by hand. */
function callThatReadsNothing(method) {
  const raw = Object.assign(new EventEmitter(), {
    writableLength: 1,
    setTimeout: (_ms, onStall) => raw.on('timeout', onStall),
    destroy: () => raw.emit('close'),
  });
  return { caller: OPERATOR, request: { method, bodyBytes: 0 }, reply: { raw, elapsedTime: 0 } };
}

test.each(['GET', 'POST'])('an answer to a %s that nobody reads gives its place back', async (method) => {
  const capacities = new Capacities();
  const readLogs = (call) => capacities.run('telemetry', call, async () => 'logs');
  const stalled = Array.from({ length: 8 }, () => callThatReadsNothing(method));
  await Promise.all(stalled.map(readLogs));
  await expect(readLogs(callThatReadsNothing(method))).rejects.toMatchObject({ code: 'unavailable' });

  stalled[0].reply.raw.emit('timeout');

  expect(await readLogs(callThatReadsNothing(method))).toBe('logs');
});
