import { randomBytes } from 'node:crypto';
import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { available } from '@outfall/testkit/parts';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Outfall, useOutfall } from './fixtures/outfall.ts';

/** What a server that must not start says. It has one line to say it, and no stack. */
async function refusalOf(outfall, env) {
  const { message } = await outfall.spawn(undefined, env).then(
    () => ({ message: 'It started.' }),
    (error) => error,
  );
  expect(message).toMatch(/^Outfall ended with status 1:\n.+\n$/);
  return message;
}

test('the embedded default keeps its generated keys private, and never starts without the right one', async () => {
  const env = { OUTFALL_MASTER_KEY: undefined, OUTFALL_OPERATOR_TOKEN: undefined };
  const outfall = await Outfall.start({ stack: 'embedded', env });
  onTestFinished(() => outfall.stop('SIGKILL'));
  outfall.token = (await readFile(join(outfall.dataDir, 'operator.token'), 'utf8')).trim();
  const db = `${await outfall.organization('orders')}:orders`;
  await outfall.save(db, { A: 'kept' }, { apply: 'manual' });
  for (const name of ['master.key', 'operator.token', 'database', 'pods']) {
    expect((await stat(join(outfall.dataDir, name))).mode & 0o077, name).toBe(0);
  }
  expect(await refusalOf(outfall)).toContain('Another Outfall process');

  await outfall.stop('SIGKILL');
  expect(await refusalOf(outfall, { OUTFALL_MASTER_KEY: randomBytes(32).toString('base64') })).toContain(
    'OUTFALL_MASTER_KEY is not the key',
  );
  await outfall.resume();

  await outfall.post(db, '/restart');
  expect((await outfall.pod(db)).env.A).toBe('kept');
}, 120_000);

describe.skipIf(!available('postgres'))('beside a Postgres server', () => {
  const outfall = useOutfall({ stack: 'postgres' });
  const urlWith = (parts) => Object.assign(new URL(outfall.env.OUTFALL_DATABASE_URL), parts).href;

  test.each([
    ['OUTFALL_DEBOUNCE_MS', () => 'soon', 'whole number'],
    ['OUTFALL_MASTER_KEY', () => undefined, 'must be set'],
    ['OUTFALL_OPERATOR_TOKEN', () => undefined, 'must be set'],
    ['OUTFALL_PORT', () => `${outfall.port}`, 'EADDRINUSE'],
    ['OUTFALL_DATABASE_URL', () => urlWith({ password: 'hunter2' }), 'password authentication failed'],
    ['OUTFALL_DATABASE_URL', () => 'postgres://user:hunter2@127.0.0.1:port/x', 'URL'],
  ])('a bad %s stops the start with its name and the cause (%#)', async (name, value, cause) => {
    const message = await refusalOf(outfall, { [name]: value() });

    expect(message).toContain(name);
    expect(message).toContain(cause);
    expect(message).not.toContain('hunter2');
  });

  test('a replica takes its secrets from files, and any text as the operator token', async () => {
    const token = 'pass phrase of more than 32 characters, é included';
    const env = {};
    for (const name of ['OUTFALL_DATABASE_URL', 'OUTFALL_MASTER_KEY', 'OUTFALL_OPERATOR_TOKEN']) {
      Object.assign(env, { [name]: undefined, [`${name}_FILE`]: join(outfall.dataDir, name) });
      await writeFile(env[`${name}_FILE`], `${name.endsWith('TOKEN') ? token : outfall.env[name]}\n`);
    }
    const org = await outfall.organization();

    const { url } = await outfall.spawn(['api'], env);

    expect((await outfall.get(org, '', { url, token: Buffer.from(token).toString('latin1') })).uri).toBe(org);
  });
});
