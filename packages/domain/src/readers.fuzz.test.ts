import { createCertificates } from '@outfall/testkit/certificates';
import { damaged, pumped, runs } from '@outfall/testkit/fuzz';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  formatCheckpoint,
  formatUri,
  MAX_VALUE_BYTES,
  OPERATOR,
  parseAllowList,
  parseCheckpoint,
  parseDuration,
  parseTime,
  parseUri,
  Refusal,
  readEdit,
  readWebhookDestination,
  resolveBackends,
  Secret,
} from './index.ts';

const { authority, client } = await createCertificates();
const NOW = new Date('2027-01-04T09:30:00Z');
const author = { caller: { ...OPERATOR, role: 'admin' }, allow: parseAllowList('') };

const assign = (key, text) => readEdit([[key, new Secret(text)]], [], author).set[0];

/** Whatever can be saved must also resolve. */
const storedAs = (key) => (text) => {
  const { value, setting } = assign(key, text);
  const endpoint = ['OTEL_EXPORTER_OTLP_ENDPOINT', { version: 1, setting: 'https://b.example.com' }];
  const [, { routes }] = resolveBackends({
    organization: new Map([endpoint, [key, { version: 1, setting }]]),
  });
  for (const { target } of Object.values(routes)) expect(URL.canParse(target), target).toBe(true);
  return value.reveal();
};
const exporter = (name) => storedAs(`OTEL_EXPORTER_OTLP_${name}`);

/** Each answers with the one spelling of what it read, with nothing, or with a refusal. */
describe.each([
  ['a URI', (text) => formatUri(parseUri(text)), ['pxt://acme:orders/web', ' PXT://Acme/']],
  ['a key', (text) => assign(text, '').key, ['API_KEY', 'otel_exporter_otlp_logs_headers__tempo']],
  [
    'an endpoint',
    exporter('ENDPOINT'),
    ['https://otlp.example.com:4318/a/b/', 'b.example.com:443', 'http://[2001:4860::1]'],
  ],
  ["a signal's endpoint", exporter('LOGS_ENDPOINT'), ['"https://otlp.example.com/v1/logs"']],
  ['headers', exporter('HEADERS'), ['Authorization=Basic%20YTpi==, x-team = "a b"', 'k=%22Bearer t%22']],
  ['a ratio', storedAs('OTEL_TRACES_SAMPLER_ARG'), ['0.25', '7 %', '1e-3']],
  ['a timeout', exporter('TIMEOUT'), ['10000', '1.5 s']],
  ['authorities', exporter('CERTIFICATE'), [authority, authority + client.cert]],
  ['a client certificate', exporter('CLIENT_CERTIFICATE'), [client.cert]],
  ['a client key', exporter('CLIENT_KEY'), [client.key, JSON.stringify(client.key)]],
  [
    "a webhook's URL",
    (text) => readWebhookDestination(text, author).url.reveal(),
    ['https://u:p@b.example.com/a?b=c'],
  ],
  [
    'a duration',
    (text) => parseDuration(text) && `${Math.min(parseDuration(text) / 1000, 9_999_999)}s`,
    ['30s', '2 d'],
  ],
  [
    'a time',
    (text) => parseTime(text, NOW)?.toISOString(),
    ['2027-01-04T09:30:00.5+01:00', '2024-02-29', '9999-12-31 23:59-01:00', '2d'],
  ],
  [
    "a stream's cursor",
    (text) => parseCheckpoint(text) && formatCheckpoint(parseCheckpoint(text)),
    ['42', '42@2'],
  ],
])('%s', (_, read, samples) => {
  function attempt(text) {
    try {
      return read(text);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }

  test('is read or refused, and what is read reads back as itself', async () => {
    let accepted = 0;
    await fc.assert(
      fc.property(damaged(...samples), (text) => {
        const spelling = attempt(text);
        if (!spelling) return;
        accepted += 1;
        expect(read(spelling)).toBe(spelling);
      }),
      runs(200),
    );
    expect(accepted).toBeGreaterThan(20);
  });

  test('is read or refused at the greatest length', () => {
    for (const text of pumped(samples[0], MAX_VALUE_BYTES)) expect(() => attempt(text)).not.toThrow();
  });
});

test('a URL is measured as it is stored, with its escapes', () => {
  const url = `https://b.example.com/${'é'.repeat(400)}`;

  expect(() => exporter('ENDPOINT')(url)).toThrow('2048 characters');
  expect(() => readWebhookDestination(url, author)).toThrow('2048 characters');
});
