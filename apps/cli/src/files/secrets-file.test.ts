// biome-ignore-all lint/suspicious/noTemplateCurlyInString: a shell's syntax, which must stay text
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSecretsFile } from './secrets-file.ts';

const read = (text, encoding = 'utf8') => Object.fromEntries(readSecretsFile(Buffer.from(text, encoding)));

test.each([
  ['# prod\n\nexport A=1\nB = 2 # note\n', { A: '1', B: '2' }],
  ['\ufeffA=1\r\nB=2\r\n', { A: '1', B: '2' }],
  ['A=1\rB="x\r\ny"\r', { A: '1', B: 'x\ny' }],
  ['A=ab#cd\nB="ab #cd" # note\nC=#fff\nD= # note\n', { A: 'ab#cd', B: 'ab #cd', C: '#fff', D: '' }],
  ['A=k=v==\n', { A: 'k=v==' }],
  ['A={"k":"v"}\nB=\'say "hi"\'\nC=it\'s', { A: '{"k":"v"}', B: 'say "hi"', C: "it's" }],
  ['A="line 1\nline 2"\nB=3\n', { A: 'line 1\nline 2', B: '3' }],
  ['A="a\\nb"\nB=\'a\\nb\'\nC="\\"\\\\n\\d"', { A: 'a\nb', B: 'a\\nb', C: '"\\n\\d' }],
  ['A=$HOME${B}\n', { A: '$HOME${B}' }],
  ['A=\nB=""', { A: '', B: '' }],
  ['export=1\nA=2\nA=2', { export: '1', A: '2' }],
  ['\ufeff {"A": "é\\n", "B": true}\r\n', { A: 'é\n', B: 'true' }],
  ['{"A": 12345678901234567890, "B": 1.10}', { A: '12345678901234567890', B: '1.10' }],
  ['// prod\n{"A": "1",}', { A: '1' }],
])('%j is read as meant', (text, secrets) => {
  expect(read(text)).toEqual(secrets);
});

test('a file saved by Windows PowerShell is read', () => {
  expect(read('\ufeffA=é\r\n', 'utf16le')).toEqual({ A: 'é' });
});

test.each([
  ['A=1\nB="s3cret\nC=3\n', 'line 2 opens a quote'],
  ['A=1\nB="s3cret\nC="3"\n', 'line 2 opens a quote'],
  ['A=“s3cret”', 'line 1 opens a quote'],
  ['A="x\ny"\nB: s3cret\n', 'line 3 is not KEY=VALUE'],
  ['A=1\n1s3cret=2\n', 'line 2 is not KEY=VALUE'],
  ['A=s3cret\nA=2\n', 'lines 1 and 2'],
  ['otel_exporter_otlp_headers=k=s3cret\nOTEL_EXPORTER_OTLP_HEADERS=k=2', 'lines 1 and 2'],
  ['{"A": "s3cret",\n"A": "2"}', 'lines 1 and 2'],
  ['{"A": "1",\n"B": s3cret}', 'line 2 is not valid JSON'],
  ['{"A": "s3cret"', 'not valid JSON'],
  ['{"A": "1"}\n{"B": "s3cret"}', 'line 2 is not valid JSON'],
  ['{"A": {"B": "s3cret"}}', 'one flat object'],
  ['{"A": null}', 'one flat object'],
  ['['.repeat(20), 'one flat object'],
  ['{"s3cret!": "1"}', 'has a key that'],
  ['# s3cret\n', 'holds no secrets'],
])('%j is refused whole, without quoting it', (text, cause) => {
  expect(() => read(text)).toThrow(cause);
  expect(() => read(text)).not.toThrow('s3cret');
});

test('an encoding that would have to be guessed is refused', () => {
  expect(() => read('A=1\nB=pé\n', 'latin1')).toThrow('Line 2 of the file is not UTF-8');
  expect(() => read('A=1\n', 'utf16le')).toThrow('not UTF-8');
});

test('a file of nearly 1 MiB is read', () => {
  expect(read(`${'#\n'.repeat(250_000)}A="${'\\n'.repeat(250_000)}"`).A).toHaveLength(250_000);
});

test('any value survives both formats', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a "\'`\\#=$n\né😀') });
  await fc.assert(
    fc.property(text, text, (A, B) => {
      const quoted = (value) => `"${value.replace(/["\\]/g, '\\$&')}"`;
      expect(read(`A=${quoted(A)}\nB=${quoted(B)}`)).toEqual({ A, B });
      expect(read(JSON.stringify({ A, B }))).toEqual({ A, B });
    }),
    { seed: 1, numRuns: 1000 },
  );
});
