import { formatDuration } from '@outfall/wording';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { render } from '../terminal/text.ts';
import { formatTime, traceLines } from './telemetry.ts';

function span(name, spanId, parentSpanId) {
  return { traceId: 't', name, spanId, parentSpanId, startTimeUnixNano: '1', durationNano: '1', status: {} };
}

test.each([
  [0n, '0ns'],
  [100n, '100ns'],
  [1000n, '1µs'],
  [100_000_000n, '100ms'],
  [10_000_000_010n, '10.00000001s'],
  [2n ** 64n - 1n, '18446744073.709551615s'],
])('%i ns reads as %s', (nanos, text) => expect(formatDuration(nanos)).toBe(text));

test('a time keeps its nanoseconds', () => {
  expect(formatTime('1700000000000000001')).toBe('2023-11-14T22:13:20.000000001Z');
});

test('a tree shows each span once, though ids repeat, loop or lead nowhere', async () => {
  const id = fc.constantFrom('1', '2', '3', '4');
  await fc.assert(
    fc.property(fc.array(fc.tuple(id, fc.option(id))), (links) => {
      const spans = links.map((link, index) => span(`span${index}`, ...link));
      const shown = render(traceLines(spans)).match(/span\d+/g) ?? [];
      expect(shown.sort()).toEqual(spans.map(({ name }) => name).sort());
    }),
    { seed: 1 },
  );
});

test('a chain of 10,000 spans prints in lines of bounded width', () => {
  const lines = traceLines(
    Array.from({ length: 10_000 }, (_, index) => span('step', `${index}`, `${index - 1}`)),
  );
  expect(lines).toHaveLength(10_001);
  expect(render(lines.at(-1)).length).toBeLessThan(150);
});
