import { collect } from '@outfall/client';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLines } from './lines.ts';

const ENCODINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
];

test('lines and their numbers do not depend on the encoding, the line ending or the size of a read', async () => {
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '😀', '\u2028', ' ') });
  await fc.assert(
    fc.property(
      fc.array(line, { minLength: 1 }),
      fc.constantFrom('\n', '\r\n', '\r'),
      fc.constantFrom(...ENCODINGS),
      fc.integer({ min: 2, max: 9 }),
      async (lines, ending, encode, size) => {
        const bytes = encode(lines.join(ending));
        async function* chunks() {
          for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
        }
        expect(await collect(readLines(chunks(), 'it'))).toEqual(
          lines.map((text, index) => [index + 1, text]),
        );
      },
    ),
    { seed: 1 },
  );
});
