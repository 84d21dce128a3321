import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { evolve } from '../organization/evolve.ts';
import { INITIAL_STATE } from '../organization/state.ts';
import { joinCauses, MAX_CAUSES } from './causes.ts';
import { addStep, isUrgent, stepsFor } from './steps.ts';

const db = { databaseId: 'd', database: 'orders' };
const save = (scope, apply, key = 'A') => ['secrets.changed', { ...scope, set: [{ key }], unset: [], apply }];
const COMMANDS = {
  auto: save(db, 'auto'),
  manual: save(db, 'manual'),
  inherited: save({}, 'auto', 'B'),
  shadowed: save({}, 'auto', 'OWN'),
  restart: ['restart.requested', db],
  stop: ['database.stopped', db],
  start: ['database.started', db],
  rollout: ['rollout.requested', {}],
  upgrade: ['rollout.requested', { rollout: 1000 }],
  plan: ['plan.changed', { plan: 'pro' }],
};

/** The steps that one database is owed for these commands, which have the positions 1, 2, 3 and on. */
function stepsOf(names) {
  const setUp = [
    [
      'organization.created',
      { organizationId: 'o', organization: 'acme', plan: 'community', namespace: 'acme' },
    ],
    ['database.created', { ...db, workloadId: 'w' }],
    save(db, 'auto', 'OWN'),
  ];
  let state = INITIAL_STATE;
  return [...setUp, ...names.map((name) => COMMANDS[name])].flatMap(([type, data], index) => {
    const event = { type: `outfall.${type}.v1`, data, position: index + 1 - setUp.length };
    const steps = event.position > 0 ? stepsFor(state.organization, event) : [];
    state = evolve(state, event, index + 1);
    return steps;
  });
}

const merge = (steps, owed = []) => steps.reduce(addStep, owed);
const describeStep = ({ asOf, release, withdrawn, request }) =>
  `${release ?? withdrawn ?? 'waiting'} as of ${asOf}${request ? `, request ${request}` : ''}`;

test.each([
  ['auto auto inherited', ['automatic as of 3']],
  ['shadowed', []],
  ['auto manual', ['automatic as of 1', 'waiting as of 2']],
  ['manual auto inherited', ['waiting as of 3']],
  ['manual restart', ['explicit as of 2, request 2']],
  ['restart auto', ['explicit as of 2, request 1']],
  ['restart manual auto', ['explicit as of 1, request 1', 'waiting as of 3']],
  ['manual rollout auto', ['explicit as of 3']],
  ['manual upgrade auto', ['waiting as of 3']],
  ['restart stop auto rollout', ['stopped as of 2', 'waiting as of 3']],
  ['manual stop start auto', ['explicit as of 4, request 3']],
  ['auto plan', ['automatic as of 1', 'waiting as of 2']],
])('the burst "%s" comes to %j', (burst, expected) => {
  expect(merge(stepsOf(burst.split(' '))).map(describeStep)).toEqual(expected);
});

test('only what somebody asked for skips the quiet period', () => {
  const urgent = Object.keys(COMMANDS).filter((name) => stepsOf([name]).some(isUrgent));
  expect(urgent).toEqual(['restart', 'stop', 'start', 'rollout', 'upgrade']);
});

const bursts = fc.array(fc.constantFrom(...Object.keys(COMMANDS)), { maxLength: 20, size: 'max' });

test('merging keeps the last release, the last request and every cause, in two steps at most', async () => {
  await fc.assert(
    fc.property(bursts, (burst) => {
      const steps = stepsOf(burst);
      const merged = merge(steps);
      const moves = ({ release, withdrawn }) => release ?? withdrawn;

      expect(merged.length).toBeLessThanOrEqual(2);
      expect(merged.flatMap(({ causes }) => causes)).toEqual(steps.map(({ asOf }) => asOf));
      expect(merged.at(-1)?.asOf).toBe(steps.at(-1)?.asOf);
      expect(merged.filter(moves).map(({ asOf }) => asOf)).toEqual(
        steps
          .filter(moves)
          .slice(-1)
          .map(({ asOf }) => asOf),
      );
      const sinceStop = steps.slice(steps.findLastIndex(({ withdrawn }) => withdrawn) + 1);
      expect(merged[0]?.request).toBe(sinceStop.findLast(({ request }) => request)?.request);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('it makes no difference how a burst is cut into batches', async () => {
  await fc.assert(
    fc.property(bursts, fc.nat(20), (burst, cut) => {
      const steps = stepsOf(burst);
      expect(merge(merge(steps.slice(cut)), merge(steps.slice(0, cut)))).toEqual(merge(steps));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('an endless burst keeps its oldest cause and its newest', () => {
  const positions = Array.from({ length: 3 * MAX_CAUSES }, (_, index) => index + 1);

  const causes = positions.reduce((earlier, position) => joinCauses(earlier, [position]), []);

  expect(causes).toEqual([1, ...positions.slice(1 - MAX_CAUSES)]);
});
