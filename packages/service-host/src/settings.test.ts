import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { scratchFolder } from '@outfall/testkit/server-process';
import { expect, test } from 'vitest';
import { readSettings } from './index.ts';

const KAFKA = { OUTFALL_KAFKA_BROKERS: '127.0.0.1:9092' };

test('the defaults serve on loopback from the embedded database, also where a variable is empty', () => {
  expect(readSettings({ OUTFALL_HOST: '', OUTFALL_PORT: ' ', OUTFALL_DATABASE_URL: '' })).toMatchObject({
    host: '127.0.0.1',
    port: 4680,
    databaseUrl: undefined,
    kafka: undefined,
    runtime: 'process',
    builtin: { kind: 'files' },
    debounceMs: 2000,
    egressAllow: { hosts: [], ranges: [] },
  });
});

test('values are read as people type them', () => {
  expect(
    readSettings({
      OUTFALL_RUNTIME: ' Files\r',
      OUTFALL_DEBOUNCE_MS: '0',
      OUTFALL_KAFKA_BROKERS: 'a:1, [::1]:2,',
    }),
  ).toMatchObject({
    runtime: 'files',
    debounceMs: 0,
    kafka: { brokers: ['a:1', '[::1]:2'], prefix: 'outfall' },
  });
});

test('a Kafka password travels over TLS unless that is switched off', () => {
  const sasl = {
    ...KAFKA,
    OUTFALL_KAFKA_SASL_MECHANISM: 'plain',
    OUTFALL_KAFKA_SASL_USERNAME: 'user',
    OUTFALL_KAFKA_SASL_PASSWORD: 'hunter2',
  };
  const hasTls = (env) => readSettings(env).kafka.tls !== undefined;

  expect([sasl, { ...sasl, OUTFALL_KAFKA_TLS: 'false' }, KAFKA].map(hasTls)).toEqual([true, false, false]);
});

test("the CLI's variables and those that Kubernetes adds for a Service are left alone", () => {
  const others = ['URL', 'TOKEN', 'DB_URI', 'API_PORT', 'SERVICE_HOST', 'PORT_4680_TCP', 'KAFKA_PREFIX'];

  expect(readSettings(Object.fromEntries(others.map((name) => [`OUTFALL_${name}`, 'x'])))).toEqual(
    readSettings({}),
  );
});

test('a Service named outfall does not set the port', () => {
  const links = { OUTFALL_SERVICE_HOST: '10.0.0.1', OUTFALL_PORT: 'tcp://10.0.0.1:80' };

  expect(readSettings(links).port).toBe(4680);
  expect(readSettings({ ...links, OUTFALL_PORT: '8080' }).port).toBe(8080);
});

test.each(['HOME', 'ROOT', 'ORG', 'POD', 'TEST'])('OUTFALL_%s is not taken for a typo', (name) => {
  expect(readSettings({ [`OUTFALL_${name}`]: 'x' })).toEqual(readSettings({}));
});

test.each([
  ['OUTFALL_PORTS', '80', 'Did you mean OUTFALL_PORT?'],
  ['OUTFALL_DATABASE_URI', 'postgres://db/outfall', 'Did you mean OUTFALL_DATABASE_URL?'],
  ['OUTFALL_DATADIR', '/data', 'Did you mean OUTFALL_DATA_DIR?'],
  ['outfall_master_key', 'hunter2', 'Did you mean OUTFALL_MASTER_KEY?'],
  ['OUTFALL_PORT', '65536', '0 to 65535'],
  ['OUTFALL_PORT', 'tcp://10.0.0.1:4680', 'whole number'],
  ['OUTFALL_DEBOUNCE_MS', '2s', 'whole number'],
  ['OUTFALL_MAX_RESTARTS', '-1', 'from 1'],
  ['OUTFALL_RUNTIME', 'docker', 'one of process, files'],
  ['OUTFALL_BUILTIN', 's3', 'one of'],
  ['OUTFALL_CLOUDWATCH_REGION', 'Virginia', 'AWS region', { OUTFALL_BUILTIN: 'cloudwatch' }],
  ['OUTFALL_DATABASE_URL', 'mysql://user:hunter2@db/x', 'postgres://'],
  ['OUTFALL_MASTER_KEY', Buffer.alloc(31, 'k').toString('base64'), '32 bytes'],
  ['OUTFALL_MASTER_KEY', 'ab'.repeat(32), '32 bytes'],
  ['OUTFALL_MASTER_KEY_FILE', '/no/such/file', 'ENOENT'],
  ['OUTFALL_OPERATOR_TOKEN', 't'.repeat(31), '32 characters'],
  ['OUTFALL_KAFKA_BROKERS', 'kafka://broker:9092', 'HOST:PORT'],
  ['OUTFALL_KAFKA_BROKERS', ',', 'HOST:PORT'],
  ['OUTFALL_KAFKA_PREFIX', 'a b', 'letters', KAFKA],
  ['OUTFALL_KAFKA_TLS_CA', '/etc/ca.pem', '_FILE', KAFKA],
  ['OUTFALL_KAFKA_SASL_PASSWORD', 'hunter2', 'go together', KAFKA],
])('%s=%s is refused with its name and the cause', (name, value, cause, others = {}) => {
  const read = () => readSettings({ ...others, [name]: value });

  expect(read).toThrow(name);
  expect(read).toThrow(cause);
  if (/KEY$|TOKEN|URL|PASSWORD/.test(name)) expect(read).not.toThrow(value);
});

test('each secret can come from a file, though not from both, and prints as no more than a mask', async () => {
  const folder = await scratchFolder('settings');
  const secrets = {
    OUTFALL_DATABASE_URL: 'postgres://user:hunter2@db/outfall',
    OUTFALL_MASTER_KEY: randomBytes(32).toString('base64'),
    OUTFALL_OPERATOR_TOKEN: 'hunter2, and spaces, and é. '.repeat(2).trim(),
    OUTFALL_KAFKA_SASL_PASSWORD: 'hunter2',
  };
  const env = { ...KAFKA, OUTFALL_KAFKA_SASL_MECHANISM: 'PLAIN', OUTFALL_KAFKA_SASL_USERNAME: 'user' };
  for (const [name, value] of Object.entries(secrets)) {
    env[`${name}_FILE`] = join(folder, name);
    await writeFile(join(folder, name), `\ufeff${value}\r\n`);
  }

  const settings = readSettings(env);

  const { databaseUrl, masterKey, operatorToken, kafka } = settings;
  expect(
    [databaseUrl, masterKey, operatorToken, kafka.sasl.password].map((secret) => secret.reveal()),
  ).toEqual(Object.values(secrets));
  expect(JSON.stringify(settings) + inspect(settings, { depth: null })).not.toContain('hunter2');
  expect(() => readSettings({ ...env, ...secrets })).toThrow('are both set');
});
