import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Mirror } from './mirror.ts';

const writes = fc.array(
  fc.record({ slot: fc.nat(2), key: fc.constantFrom('a', 'b'), deletes: fc.boolean() }),
  {
    minLength: 1,
  },
);
const moves = fc.array(
  fc.tuple(fc.constantFrom('watch', 'relist', 'read', 'answer'), fc.nat(), fc.constantFrom('a', 'b')),
);

/** The events of a server, and what it holds after each. */
function historyOf(steps) {
  const held = new Map();
  return steps.map(({ slot, key, deletes }, index) => {
    const before = held.get(slot);
    const item = {
      key,
      metadata: { uid: before?.metadata.uid ?? `u${index}`, resourceVersion: `${index + 1}` },
    };
    const type = deletes && before ? 'DELETED' : 'MODIFIED';
    if (type === 'DELETED') held.delete(slot);
    else held.set(slot, item);
    return { type, item, items: [...held.values()], metadata: { resourceVersion: `${index + 1}` } };
  });
}

test('however late reads and answers come, no object goes back, and the mirror ends as the server is', async () => {
  await fc.assert(
    fc.property(writes, moves, (steps, order) => {
      const history = historyOf(steps);
      const mirror = new Mirror({
        keyOf: ({ key }) => key,
        viewOf: ({ metadata }) => metadata,
        changed() {},
      });
      const newest = new Map();
      let watched = 0;
      const watch = () => {
        mirror.watched(history[watched].type, history[watched].item);
        watched += 1;
      };

      for (const [move, pick, key] of order) {
        const at = pick % history.length;
        const { type, item, items, metadata } = history[at];
        if (move === 'watch' && watched < history.length) watch();
        if (move === 'answer' && type !== 'DELETED') mirror.put(item);
        if (move === 'read') mirror.putAll(key, { metadata, items: items.filter((one) => one.key === key) });
        if (move === 'relist' && at >= watched) {
          mirror.relisted({ metadata, items });
          watched = at + 1;
        }
        for (const { uid, resourceVersion } of [...mirror.get('a'), ...mirror.get('b')]) {
          expect(Number(resourceVersion)).toBeGreaterThanOrEqual(newest.get(uid) ?? 0);
          newest.set(uid, Number(resourceVersion));
        }
      }
      while (watched < history.length) watch();

      for (const key of ['a', 'b']) {
        const expected = history.at(-1).items.filter((item) => item.key === key);
        expect(new Set(mirror.get(key))).toEqual(new Set(expected.map(({ metadata }) => metadata)));
      }
    }),
    { seed: 5, numRuns: 2000 },
  );
});
