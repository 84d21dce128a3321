import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { createCertificates } from '@outfall/testkit/certificates';
import { expect, test } from 'vitest';
import { Secret } from '../secret.ts';
import { credentialKeys, readBackendValue } from './index.ts';
import { backendOf, full, layer } from './layer.fixture.ts';

const { authority, client, server } = await createCertificates();
const stored = (key, text) => readBackendValue(full(key), new Secret(text)).value.reveal();
const exported = (key, options = {}) => key.export({ type: 'pkcs8', format: 'pem', ...options });

test.each([
  ['CRLF', (pem) => pem.replaceAll('\n', '\r\n')],
  ['spaces for line breaks', (pem) => pem.replaceAll('\n', ' ')],
  ['escaped line breaks', (pem) => pem.replaceAll('\n', '\\n')],
  ['text around it', (pem) => `Bag Attributes\n  friendlyName: my-client\n${pem}\n\n`],
])('PEM with %s is the same value', (_, mangle) => {
  expect(stored('CERTIFICATE', mangle(authority))).toBe(stored('CERTIFICATE', authority));
  expect(stored('CLIENT_KEY', mangle(client.key))).toBe(stored('CLIENT_KEY', client.key));
});

test('a file with both certificate and key gives each setting its own part', () => {
  const both = `${client.cert}\n${exported(createPrivateKey(client.key), { type: 'sec1' })}`;
  expect(stored('CLIENT_CERTIFICATE', both)).toBe(stored('CLIENT_CERTIFICATE', client.cert));
  expect(stored('CLIENT_KEY', both)).toBe(stored('CLIENT_KEY', client.key));
});

test.each([
  ['a path', 'CERTIFICATE', '/etc/ssl/ca.pem', 'Give the PEM text'],
  ['a bundle cut short', 'CERTIFICATE', `${authority}\n${server.cert.slice(0, 200)}`, 'cut short'],
  ['a lost line', 'CERTIFICATE', authority.split('\n').toSpliced(2, 1).join('\n'), 'damaged'],
  ['a key for a certificate', 'CLIENT_CERTIFICATE', client.key, 'no CERTIFICATE block'],
  ['a certificate for a key', 'CLIENT_KEY', client.cert, 'no PRIVATE KEY block'],
  ['two keys', 'CLIENT_KEY', `${client.key}\n${server.key}`, 'several'],
  [
    'a locked key',
    'CLIENT_KEY',
    exported(createPrivateKey(client.key), { cipher: 'aes-128-cbc', passphrase: 'word' }),
    'passphrase',
  ],
  [
    'a curve that Go lacks',
    'CLIENT_KEY',
    exported(generateKeyPairSync('ec', { namedCurve: 'secp256k1' }).privateKey),
    'cannot use',
  ],
])('%s is refused', (_, key, text, cause) => {
  expect(() => stored(key, text)).toThrow(cause);
});

const organization = layer({
  ENDPOINT__X: 'https://gw.example.com',
  CERTIFICATE__X: authority,
  CLIENT_CERTIFICATE__X: client.cert,
  CLIENT_KEY__X: client.key,
});

test('TLS material is needed only where there is TLS', () => {
  expect(credentialKeys([backendOf({ organization })])).toEqual(
    ['CERTIFICATE__X', 'CLIENT_CERTIFICATE__X', 'CLIENT_KEY__X'].map(full),
  );
  const database = layer({ ENDPOINT__X: 'http://gw.example.com' });
  expect(credentialKeys([backendOf({ organization, database })])).toEqual([]);
});

test.each([
  [{ CLIENT_KEY__X: server.key }, 'is not the key of'],
  [{ CLIENT_CERTIFICATE__X: '' }, 'only as a pair'],
])('a client key without its own certificate makes the backend inactive (%#)', (keys, problem) => {
  expect(backendOf({ organization, database: layer(keys) })).toMatchObject({
    active: false,
    problem: expect.stringContaining(problem),
  });
});
