// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the collector's own syntax, which must stay text
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Refusal } from '../refusal.ts';
import { Secret } from '../secret.ts';
import { parseHeaders, readBackendValue, readProject } from './index.ts';
import { SETTING_KEYS } from './keys.ts';
import { full } from './layer.fixture.ts';

const read = (key, text) => readBackendValue(full(key), new Secret(text));
const decoded = (text) =>
  Object.fromEntries(
    [...parseHeaders(read('HEADERS', text).value)].map(([name, value]) => [name, value.reveal()]),
  );

test.each([
  ['Authorization=Basic%20dTpwdw==', { Authorization: 'Basic dTpwdw==' }],
  ['Authorization=Bearer abc', { Authorization: 'Bearer abc' }],
  ['"Authorization=Bearer abc"', { Authorization: 'Bearer abc' }],
  ['Authorization="Bearer abc",etag="1"', { Authorization: 'Bearer abc', etag: '"1"' }],
  ['k=a+b', { k: 'a+b' }],
  ['k=a%2Cb%3Dc%2520', { k: 'a,b=c%20' }],
  [' a = 1 , b=2,', { a: '1', b: '2' }],
  ['a=1,\n  b=2\r\n', { a: '1', b: '2' }],
  ['cookie=a=1;b=2', { cookie: 'a=1;b=2' }],
  ['k=pa$$w${env:HOME}%24%7Bfile:x%7D', { k: 'pa$$w${env:HOME}${file:x}' }],
  ['k=012345678901234567890', { k: '012345678901234567890' }],
  ['team=caf%C3%A9', { team: 'café' }],
  [' , ', {}],
])('the headers %j arrive as meant', (text, headers) => {
  expect(decoded(text)).toEqual(headers);
});

test('only the names of headers may be shown', () => {
  expect(read('HEADERS', 'Authorization=Bearer s3cret,x-team=blue').setting).toBe('Authorization,x-team');
});

test.each([
  ['ENDPOINT', ' HTTPS://GW.Example.com:443/otlp// ', 'https://gw.example.com/otlp'],
  ['ENDPOINT', "'https://gw.example.com/'", 'https://gw.example.com'],
  ['ENDPOINT', 'GW.example.com:4317', 'gw.example.com:4317'],
  ['ENDPOINT', 'gw.example.com:443/', 'gw.example.com:443'],
  ['ENDPOINT', 'http://[2001:DB8:0::1]:4318', 'http://[2001:db8::1]:4318'],
  ['ENDPOINT', 'https://bücher.example', 'https://xn--bcher-kva.example'],
  ['ENDPOINT', ' \n', ''],
  ['TRACES_ENDPOINT', 'https://gw.example.com/v1/traces/', 'https://gw.example.com/v1/traces/'],
  ['PROTOCOL', 'GRPC', 'grpc'],
  ['RATIO', '0', '0'],
  ['RATIO', ' .25 ', '0.25'],
  ['RATIO', '0,25', '0.25'],
  ['RATIO', '25%', '0.25'],
  ['RATIO', '0.7 %', '0.007'],
  ['RATIO', '1e-3', '0.001'],
  ['RATIO__CLOUDWATCH', '1.0', '1'],
  ['TIMEOUT', '10000', '10000'],
  ['TIMEOUT', '2.5s', '2500'],
  ['TIMEOUT', '0', '0'],
  ['INSECURE', 'True', 'true'],
  ['COMPRESSION', 'GZIP', 'gzip'],
  ['METRICS_TEMPORALITY_PREFERENCE', 'LowMemory', 'lowmemory'],
])('%s=%j is stored as %j', (key, text, stored) => {
  const { value, setting } = read(key, text);
  expect([value.reveal(), setting]).toEqual([stored, stored]);
});

test.each([
  ['HEADERS', 'Authorization: Bearer s3cret', 'Use name=value'],
  ['HEADERS', 'Authorization: Basic s3cret==', 'Use name=value'],
  ['HEADERS', "'a=1','b=s3cret'", 'Use name=value'],
  ['HEADERS', 's3cret', 'Use name=value'],
  ['HEADERS', 's3cret=', 'Use name=value'],
  ['HEADERS', 's3cret==', 'Use name=value'],
  ['HEADERS', 'k=a,s3cret', 'Header 2 of'],
  ['HEADERS', 'k=s3cret%0D%0AHost: b', 'control character'],
  ['HEADERS', 'k=s3cret\u200b', 'control character'],
  ['HEADERS', 'k=s3cret%', 'Write % as %25'],
  ['HEADERS', 'k=s3cret,K=2', 'repeated header'],
  ['HEADERS', 'Host=s3cret', 'reserved header'],
  ['HEADERS', 'content-TYPE=s3cret', 'reserved header'],
  ['HEADERS', 'Authorization=Basic%20<base64 instance id and token>', 'placeholder'],
  ['HEADERS', 'Authorization=Bearer%20', 'no credential'],
  ['HEADERS', 'OTEL_EXPORTER_OTLP_HEADERS=k=s3cret', "key's name"],
  [
    'ENDPOINT__X',
    'https://gw.example.com/v1/traces',
    'Use https://gw.example.com, or set OTEL_EXPORTER_OTLP_TRACES_ENDPOINT__X',
  ],
  ['ENDPOINT', 'https://gw.example.com/otlp/v1/logs/', 'Use https://gw.example.com/otlp,'],
  ['ENDPOINT', 'https://gw.example.com?key=s3cret', 'put credentials in headers'],
  ['LOGS_ENDPOINT', 'https://gw.example.com/in#s3cret', 'put credentials in headers'],
  ['ENDPOINT', 'https://u:s3cret@gw.example.com', 'put credentials in headers'],
  ['ENDPOINT', 'https://u:1/s3cret@gw.example.com', 'put credentials in headers'],
  ['ENDPOINT', 'unix:///run/x.sock', 'http or https'],
  ['ENDPOINT', 'grpc://gw.example.com:4317', 'http or https'],
  ['ENDPOINT', 'https:/gw.example.com', 'http or https'],
  ['ENDPOINT', 'unix:4317', 'no valid host'],
  ['ENDPOINT', 'https://gw.example.com:99999', 'no valid host'],
  ['ENDPOINT', 'https://$HOST', 'no valid host'],
  ['ENDPOINT', 'gw.example.com/otlp', 'Add https://'],
  ['ENDPOINT', 'https://a.example.com,https://b.example.com', 'one URL'],
  ['ENDPOINT', 'https://gw.example.com/a%zz', '%25'],
  ['ENDPOINT', 'https://<your-stack>.example.com', 'placeholder'],
  ['PROTOCOL', 'http', 'http/protobuf, grpc or http/json'],
  ['RATIO', '10', 'from 0 to 1. For 10%, write 0.1'],
  ['RATIO', 'NaN', 'from 0 to 1'],
  ['RATIO', '0x1', 'from 0 to 1'],
  ['RATIO', '-0.1', 'from 0 to 1'],
  ['RATIO', '101%', 'from 0 to 1'],
  ['TIMEOUT', '10', 'write 10000 or 10s'],
  ['TIMEOUT', '10.000', 'whole milliseconds'],
  ['COMPRESSION', 'zstd', 'gzip or none'],
  ['INSECURE', 'yes', 'true or false'],
])('%s=%j is refused by key and cause, without the credential', (key, text, cause) => {
  expect(() => read(key, text)).toThrow(cause);
  expect(() => read(key, text)).toThrow(full(key));
  expect(() => read(key, text)).not.toThrow('s3cret');
});

test('any text is refused or stored, and stored text reads back as itself', async () => {
  const pieces = [
    'https://',
    'http://',
    'gw.example.com',
    '[::1]',
    ':443',
    ':80',
    '/',
    '/v1/logs',
    '..',
    'k=',
    ...'"\'%,= .01es$é',
    '%20',
    '%22',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 7 }).map((parts) => parts.join(''));
  await fc.assert(
    fc.property(fc.constantFrom(...Object.values(SETTING_KEYS)), text, (key, typed) => {
      let stored: string;
      try {
        stored = read(key, typed).value.reveal();
      } catch (error) {
        return error instanceof Refusal;
      }
      return read(key, stored).value.reveal() === stored;
    }),
    { seed: 1, numRuns: 20_000 },
  );
});

test('a project file is read like the secrets that it replaces', () => {
  expect(readProject({ endpoint: 'HTTPS://gw.example.com/', protocol: 'GRPC' })).toEqual({
    endpoint: 'https://gw.example.com',
    protocol: 'grpc',
  });
  expect(readProject({ endpoint: ' ' })).toStrictEqual({ endpoint: '' });
  expect(() => readProject({ protocol: 'http' })).toThrow('db_exporter_otlp_protocol must be');
});
