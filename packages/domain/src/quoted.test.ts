import { expect, test } from 'vitest';
import { quoted } from './quoted.ts';

test.each([
  ['OTEL-EXPORTER-OTLP-ENDPOINT', 'OTEL-EXPORTER-OTLP-ENDPOINT'],
  ['my_db2', 'my_db2'],
  ['apiKey', 'apiKey'],
  ['API_KEY=hunter2', 'API_KEY=…'],
  ['Authorization: Bearer abc', 'Authorization:…'],
  ['3f9a0c7be1d2', '3f9a0…'],
  ['sk-aBcDeFgHiJkLmNoPqRsT', 'sk-aB…'],
  ['a'.repeat(65), 'aaaaa…'],
])('%s is quoted as %s', (text, shown) => {
  expect(quoted(text)).toBe(`"${shown}"`);
});
