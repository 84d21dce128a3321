import { execFileSync } from 'node:child_process';
import { shellWord } from '@outfall/wording';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { table } from './table.ts';
import { paint, render, renderJson } from './text.ts';

const SEED = { seed: 1 };
const active = fc.constantFrom(
  '\x1b',
  '\x9b',
  '\x7f',
  '\r',
  '\n',
  '\b',
  '\u202e',
  '\u2066',
  '\u2028',
  '\ud800',
);
const hostile = fc.string({ unit: fc.oneof(active, fc.constantFrom('a', '[', '\\', '"', 'é', '日')) });

test('any text renders as one line of printable characters', async () => {
  await fc.assert(
    fc.property(hostile, (text) => {
      expect(render([text, paint('red', text)])).toMatch(/^[ -~é日]*$/);
    }),
    SEED,
  );
});

test('JSON is printable, and parses to the same value', async () => {
  await fc.assert(
    fc.property(fc.dictionary(hostile, hostile, { noNullPrototype: true }), (value) => {
      expect(renderJson(value)).toMatch(/^[ -~é日\n]*$/);
      expect(JSON.parse(renderJson(value))).toEqual(value);
    }),
    SEED,
  );
});

test('a shell takes any word as it stands', async () => {
  const unit = fc.constantFrom(...'a\'"$`\\ \n;*~!#(<={');
  const words = await fc.sample(fc.string({ unit }), { ...SEED, numRuns: 300 });
  const printed = execFileSync('sh', ['-c', `printf '%s|' ${words.map(shellWord).join(' ')}`], {
    encoding: 'utf8',
  });
  expect(printed.split('|').slice(0, -1)).toEqual(words);
});

test('columns line up by what a terminal shows, and an empty one is left out', () => {
  const lines = table(['日本語', 'e\u0301', '\x07'], {
    NAME: (name) => paint('red', name),
    NOTE: () => '',
    OK: () => 'yes',
  });
  expect(lines.map((line) => render(line))).toEqual([
    'NAME    OK',
    '日本語  yes',
    'e\u0301       yes',
    '\\u0007  yes',
  ]);
});
