import { EventEmitter } from 'node:events';
import { OPERATOR } from '@outfall/domain';
import { expect, test } from 'vitest';
import { Capacities } from './capacities.ts';

const tenant = (organizationId) => ({ role: 'admin', organizationId });

/** A socket's timeout ignores fake timers, so the test fires it by hand. */
function callThatReadsNothing(caller) {
  const raw = Object.assign(new EventEmitter(), {
    writableLength: 1,
    setTimeout: (_ms, onStall) => raw.on('timeout', onStall),
    destroy: () => raw.emit('close'),
  });
  return { caller, request: { bodyBytes: 0 }, reply: { raw, elapsedTime: 0, send: (answer) => answer } };
}

async function filledByTenants() {
  const capacities = new Capacities();
  const readLogs = (call) => capacities.run('telemetry', call, async () => 'logs');
  const stalled = Array.from({ length: 8 }, (_, n) => callThatReadsNothing(tenant(`o${n}`)));
  await Promise.all(stalled.map(readLogs));
  const readAs = (caller) => readLogs(callThatReadsNothing(caller));
  await expect(readAs(tenant('late'))).rejects.toMatchObject({ code: 'unavailable' });
  return { stalled, readAs };
}

test('an answer that nobody reads gives its place back', async () => {
  const { stalled, readAs } = await filledByTenants();

  stalled[0].reply.raw.emit('timeout');

  expect(await readAs(tenant('late'))).toBe('logs');
});

test('operators have some room left when tenants have taken all of theirs', async () => {
  const { readAs } = await filledByTenants();

  expect(await readAs(OPERATOR)).toBe('logs');
  await expect(readAs(OPERATOR)).rejects.toMatchObject({ code: 'unavailable' });
});
