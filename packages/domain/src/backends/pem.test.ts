import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { createCertificates } from '@outfall/testkit/certificates';
import { expect, test } from 'vitest';
import { Secret } from '../secret.ts';
import { credentialKeys, readBackendValue } from './index.ts';
import { backendOf, full, layer } from './layer.fixture.ts';

const { authority, client, server } = await createCertificates();
const stored = (key, text) => readBackendValue(full(key), new Secret(text)).value.reveal();
const exported = (key, options = {}) => key.export({ type: 'pkcs8', format: 'pem', ...options });

// OpenSSL reads these three, and Go's parser does not.
const EXPLICIT_CURVE = `-----BEGIN CERTIFICATE-----
MIICYTCCAgegAwIBAgIURZeoSLz9Pf/+DswTUbH3RBI+lCIwCgYIKoZIzj0EAwIw
DDEKMAgGA1UEAwwBdDAeFw0yNzAxMDQxMzQwMjFaFw0yNzAxMDYxMzQwMjFaMAwx
CjAIBgNVBAMMAXQwggFLMIIBAwYHKoZIzj0CATCB9wIBATAsBgcqhkjOPQEBAiEA
/////wAAAAEAAAAAAAAAAAAAAAD///////////////8wWwQg/////wAAAAEAAAAA
AAAAAAAAAAD///////////////wEIFrGNdiqOpPns+u9VXaYhrxlHQawzFOw9jvO
PD4n0mBLAxUAxJ02CIbnBJNqZnjhE50mt4GffpAEQQRrF9Hy4SxCR/i85uVjpEDy
dwN9gS3rM6D0oTlF2JjClk/jQuL+Gn+bjufrSnwPnhYrzjNXazFezsu2QGg3v1H1
AiEA/////wAAAAD//////////7zm+q2nF56E87nKwvxjJVECAQEDQgAE0SpQg91r
LdHfNKgf+pa6ZLIrpjI+B5WiaimuGgmWNTo5ei+kMK8JordMxQZxsILSVoTr2xF+
48SXHJqV3/Oa2qNTMFEwHQYDVR0OBBYEFDBAuxbp9zQBmTBjk+IehRN2sMdVMB8G
A1UdIwQYMBaAFDBAuxbp9zQBmTBjk+IehRN2sMdVMA8GA1UdEwEB/wQFMAMBAf8w
CgYIKoZIzj0EAwIDSAAwRQIgRG0k+2zkP3FpGezXP/+fz8MJSubzdJGZ9LEk0HWZ
5+oCIQCjEZ3vvyNH7dxadqfOK/Ixq8VDVobJuPiV2MUKDczztw==
-----END CERTIFICATE-----`;
const NON_ASCII_HOST = `-----BEGIN CERTIFICATE-----
MIIBSDCB+6ADAgECAhRt9RCdCs/niJTLv8Yz6DxZY/eJ/jAFBgMrZXAwDDEKMAgG
A1UEAwwBdDAeFw0yNzAxMDQxMzQwMjFaFw0yNzAxMDYxMzQwMjFaMAwxCjAIBgNV
BAMMAXQwKjAFBgMrZXADIQAojOgfkbV9HUKTcxVmH13v0CrsJnFLWsqckAibTZ8K
6KNvMG0wHQYDVR0OBBYEFDIoZzi4T8edQe3e7eF4NHeLs+2PMB8GA1UdIwQYMBaA
FDIoZzi4T8edQe3e7eF4NHeLs+2PMA8GA1UdEwEB/wQFMAMBAf8wGgYDVR0RBBMw
EYIPYsO8Y2hlci5leGFtcGxlMAUGAytlcANBANzBhm3uUPjIT6Xaxfxxy/O21I/2
lEPieUW8V2b/kolUya/UDC7BdGppDoW8MEzVvbvItfxTa/3sqiqajZL0uAc=
-----END CERTIFICATE-----`;
const NEGATIVE_SERIAL = `-----BEGIN CERTIFICATE-----
MIIBGTCBzKADAgECAgH7MAUGAytlcDAMMQowCAYDVQQDDAF0MB4XDTI3MDEwNDEz
NDAyMVoXDTI3MDEwNjEzNDAyMVowDDEKMAgGA1UEAwwBdDAqMAUGAytlcAMhAI8N
fwGaB0tDd0s9cEhqwXtBNuxUHwCJlNCFWpt0Z1rYo1MwUTAdBgNVHQ4EFgQUAIbW
WU0RmBn/oN1GVJMUah9HPF0wHwYDVR0jBBgwFoAUAIbWWU0RmBn/oN1GVJMUah9H
PF0wDwYDVR0TAQH/BAUwAwEB/zAFBgMrZXADQQAGAR4MlDEeW86fmz2q7n8k/4qB
J93p0ZobUbTIej8lXggN+IGId45mur0FrO/77D4iVBcx/3fvcWtF9o0gLDoN
-----END CERTIFICATE-----`;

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
  ['a curve that is spelled out', 'CERTIFICATE', EXPLICIT_CURVE, 'cannot use'],
  ['a host name outside ASCII', 'CLIENT_CERTIFICATE', NON_ASCII_HOST, 'cannot use'],
  ['a negative serial number', 'CERTIFICATE', NEGATIVE_SERIAL, 'cannot use'],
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
