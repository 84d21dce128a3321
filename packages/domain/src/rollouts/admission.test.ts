import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { admit, roomInWave } from './admission.ts';
import { stateOf } from './rollout.ts';
import { STANDINGS } from './standing.ts';

const WIDE = { fleet: 1000, organization: 1000 };

function queue(id, organizationId, queued, fields = {}) {
  const zeros = Object.fromEntries(STANDINGS.map((standing) => [standing, 0]));
  const rollout = { ...zeros, id, paused: false, excused: 0, queued, ...fields };
  return Array.from({ length: queued }, (_, n) => ({ id: `${id}.${n}`, organizationId, rollout }));
}
const slotsOf = (organizationId, count) =>
  Array.from({ length: count }, (_, n) => ({ id: `${organizationId}.${n}`, organizationId }));
const idsOf = (workloads) => workloads.map(({ id }) => id);

test('waves are of 1, 2, 4, 8 and so on, up to the cap', () => {
  const waves = [];
  for (let done = 0; done < 40; done += waves.at(-1)) {
    waves.push(admit(queue(1, 'acme', 40 - done, { done }), [], { fleet: 50, organization: 10 }).length);
  }
  expect(waves).toEqual([1, 2, 4, 8, 10, 6, 9]);
});

test('a wave opens only once the one before is done, and only a success is a canary', () => {
  const admitted = (fields) => admit(queue(1, 'acme', 9, fields), [], WIDE).length;

  expect(admitted({ restarting: 1 })).toBe(0);
  expect(admitted({ done: 2, restarting: 1 })).toBe(0);
  expect(admitted({ deferred: 5, unchanged: 5, superseded: 5, failed: 1, excused: 1 })).toBe(1);
  expect([admitted({ done: 3, failed: 1 }), admitted({ done: 3, paused: true })]).toEqual([0, 0]);
});

test('a free slot goes to the organization that holds the fewest, and then to its rollout with the fewest', () => {
  const large = queue(1, 'large', 50, { done: 63, restarting: 4 });
  const caps = { fleet: 5, organization: 5 };

  expect(
    idsOf(admit([...large, ...queue(2, 'large', 1), ...queue(3, 'small', 1)], slotsOf('large', 4), caps)),
  ).toEqual(['3.0']);
  expect(idsOf(admit([...large, ...queue(2, 'large', 1)], slotsOf('large', 4), caps))).toEqual(['2.0']);
});

test('a workload that is still busy takes its newer target without another slot', () => {
  const candidates = queue(2, 'acme', 2);

  expect(idsOf(admit(candidates, [candidates[1]], { fleet: 1, organization: 1 }))).toEqual(['2.1']);
});

test('admission passes no cap and no wave, leaves no slot unused, and favours no organization', async () => {
  const organization = fc.constantFrom('a', 'b', 'c');
  const rollout = fc.record({
    done: fc.nat(20),
    paused: fc.constantFrom(false, false, true),
    failed: fc.constantFrom(0, 0, 1),
  });
  const rollouts = fc.array(fc.tuple(organization, fc.nat(12), rollout), { maxLength: 6 });
  const caps = fc.record({
    fleet: fc.integer({ min: 1, max: 12 }),
    organization: fc.integer({ min: 1, max: 6 }),
  });

  await fc.assert(
    fc.property(rollouts, fc.tuple(fc.nat(4), fc.nat(4)), caps, (given, [heldByA, heldByB], caps) => {
      const candidates = given.flatMap((fields, id) => queue(id, ...fields));
      const slots = [...slotsOf('a', heldByA), ...slotsOf('b', heldByB)];

      const admitted = admit(candidates, slots, caps);

      const busy = [...slots, ...admitted];
      const heldBy = ({ organizationId }) =>
        busy.filter((other) => other.organizationId === organizationId).length;
      const roomIn = (rollout) =>
        roomInWave(rollout) - admitted.filter((other) => other.rollout === rollout).length;
      expect(new Set(admitted).size).toBe(admitted.length);
      for (const one of admitted) {
        expect(busy.length).toBeLessThanOrEqual(caps.fleet);
        expect(heldBy(one)).toBeLessThanOrEqual(caps.organization);
        expect([stateOf(one.rollout), roomIn(one.rollout) >= 0]).toEqual(['running', true]);
      }
      const passedOver = candidates.filter(
        (one) =>
          !admitted.includes(one) &&
          stateOf(one.rollout) === 'running' &&
          roomIn(one.rollout) > 0 &&
          heldBy(one) < caps.organization,
      );
      for (const one of passedOver) {
        expect(busy.length).toBeGreaterThanOrEqual(caps.fleet);
        for (const other of admitted) expect(heldBy(other)).toBeLessThanOrEqual(heldBy(one) + 1);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});
