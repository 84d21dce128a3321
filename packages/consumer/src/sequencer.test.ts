import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Sequencer } from './sequencer.ts';

const message = (position, fields) =>
  Buffer.from(JSON.stringify({ position, epoch: 2, data: {}, ...fields }));

function takeAll(sequencer) {
  const events = [];
  for (let next = sequencer.take(); next; next = sequencer.take()) events.push(next.event);
  return events;
}

test('whatever the order and the repeats, it gives out each event once, up to the first that is missing', async () => {
  const arrivals = fc.array(
    fc.record({ position: fc.integer({ min: 1, max: 12 }), epoch: fc.constantFrom(1, 2, 2) }),
    { maxLength: 80, size: 'max' },
  );
  const property = fc.property(arrivals, (offered) => {
    const sequencer = new Sequencer({ position: 2, epoch: 2 });
    const taken = offered.flatMap(({ position, epoch }) => {
      sequencer.offer(message(position, { epoch }));
      return takeAll(sequencer);
    });

    const current = offered.filter(({ epoch }) => epoch === 2).map(({ position }) => position);
    const expected = [];
    for (let position = 3; current.includes(position); position++)
      expected.push({ position, epoch: 2, data: {} });
    expect(taken).toEqual(expected);
    expect(sequencer.hasGap).toBe(current.some((position) => position > 2 + expected.length));
  });
  await fc.assert(property, { seed: 6 });
});

test.for([
  ['has only a reference to its data', message(1, { data: undefined, dataref: '/v1/events/1' })],
  ['belongs to a later epoch', message(1, { epoch: 3 })],
  ['is more than it holds', message(1, { data: 'x'.repeat(32 * 2 ** 20) })],
  ['is not in the log', message(7)],
])('an event that %s is a gap until the log has been read', ([, value]) => {
  const sequencer = new Sequencer({ position: 0, epoch: 2 });
  sequencer.offer(value);
  expect([takeAll(sequencer), sequencer.hasGap]).toEqual([[], true]);

  sequencer.beginCatchUp()();
  expect(sequencer.hasGap).toBe(false);
});

test('a rewind voids what is held', () => {
  const sequencer = new Sequencer({ position: 1, epoch: 2 });
  sequencer.offer(message(3));
  sequencer.moveTo({ position: 2, epoch: 3 });
  expect(takeAll(sequencer)).toEqual([]);
});

test('what is no event is passed over', () => {
  const sequencer = new Sequencer({ position: 0, epoch: 2 });
  for (const value of [null, Buffer.from('{'), Buffer.from('null'), message('1')]) sequencer.offer(value);
  expect([takeAll(sequencer), sequencer.hasGap]).toEqual([[], false]);
});
