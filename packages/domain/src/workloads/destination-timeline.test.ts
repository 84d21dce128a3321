import { expect, test } from 'vitest';
import { DestinationTimeline } from './destination-timeline.ts';

const released = (host) => [
  [
    'backends.resolved',
    { release: 'explicit', backends: [{ name: 'X', targets: { logs: `https://${host}/v1/logs` } }] },
  ],
  ['config.published', {}],
];
const attempt = (action, stage, revision) => [
  [`${action}.sent`, { revision }],
  [`${action}.${stage}`, { revision }],
];

/** Each effect's time is its index. */
function destinationsOf(...effects) {
  const timeline = new DestinationTimeline();
  const ended = effects
    .flat()
    .flatMap(([type, data], time) => timeline.add({ type: `outfall.${type}.v1`, time, data }));
  return [...ended, ...timeline.open()].map(({ host, from, to, confirmed }) => [host, from, to, confirmed]);
}

test('a start that fails and goes back sends to the old host again, and may have sent to the new', () => {
  expect(
    destinationsOf(
      released('old'),
      attempt('start', 'completed', 'r1'),
      attempt('stop', 'completed'),
      released('new'),
      attempt('start', 'failed', 'r2'),
      attempt('rollback', 'completed', 'r1'),
    ),
  ).toEqual([
    ['old', 2, 5, true],
    ['new', 8, 11, false],
    ['old', 10, null, true],
  ]);
});

test('a host that only a deferred restart named does not count', () => {
  expect(destinationsOf(released('never'), attempt('start', 'deferred', 'r1'))).toEqual([]);
});
