import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from '@outfall/testkit/free-port';
import { available } from '@outfall/testkit/parts';
import { createDatabase } from '@outfall/testkit/postgres';
import { scratchFolder } from '@outfall/testkit/server-process';
import { expect, test } from 'vitest';
import { json, succeed } from './fixtures/cli-output.ts';
import { useOutfall } from './fixtures/outfall.ts';

const outfall = useOutfall({ stack: 'embedded', env: { OUTFALL_OPERATOR_TOKEN: undefined } });

/** A user with nothing in the environment, and an empty home. */
async function newUser(more = {}) {
  return { HOME: await scratchFolder('home'), OUTFALL_URL: undefined, OUTFALL_TOKEN: undefined, ...more };
}

const localUser = (more) => newUser({ OUTFALL_DATA_DIR: outfall.dataDir, ...more });
const operatorToken = () => readFile(join(outfall.dataDir, 'operator.token'), 'utf8');
const roleOf = async (env) =>
  /with the role (\w+)/.exec((await succeed(outfall, ['status'], { env })).stdout)[1];

async function viewerToken() {
  const args = ['token', 'create', 'pxt://', '--name', 'laptop', '--role', 'viewer'];
  return (await json(outfall, args, { env: await localUser() })).token;
}

test('the environment comes before the login, and the login before the data folder', async () => {
  const env = await localUser();
  expect(await roleOf(env)).toBe('operator');

  const token = await viewerToken();
  const { stdout, stderr } = await succeed(outfall, ['login', `${outfall.url}/`], {
    env,
    input: `${token}\n`,
  });
  expect(stdout + stderr).not.toContain(token);
  expect((await stat(/kept in (.*)\.$/m.exec(stderr)[1])).mode & 0o777).toBe(0o600);
  expect(await roleOf({ ...env, OUTFALL_URL: outfall.url })).toBe('viewer');
  expect(await roleOf({ ...env, OUTFALL_TOKEN: await operatorToken() })).toBe('operator');

  await succeed(outfall, ['logout'], { env });
  expect(await roleOf(env)).toBe('operator');
});

test("OUTFALL_OPERATOR_TOKEN comes before the data folder's, and finds a server that left no folder", async () => {
  const OUTFALL_OPERATOR_TOKEN = await viewerToken();
  expect(await roleOf(await localUser({ OUTFALL_OPERATOR_TOKEN }))).toBe('viewer');
  expect(await roleOf(await newUser({ OUTFALL_OPERATOR_TOKEN, OUTFALL_PORT: `${outfall.port}` }))).toBe(
    'viewer',
  );
});

test('a stored token is not sent to another URL', async () => {
  const env = await localUser({ OUTFALL_OPERATOR_TOKEN: await operatorToken() });
  await succeed(outfall, ['login', outfall.url], { env, input: await viewerToken() });

  // It is the same server by another name, so any of the three tokens would work if it were sent.
  const OUTFALL_URL = `http://localhost:${outfall.port}`;
  expect(await outfall.cli(['status'], { env: { ...env, OUTFALL_URL } })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`There is no token for ${OUTFALL_URL}`),
  });
});

test('a token that does not work is not stored', async () => {
  const env = await newUser();
  expect((await outfall.cli(['login', outfall.url], { env, input: 'hunter2' })).status).toBe(1);
  expect((await outfall.cli(['status'], { env })).stderr).toContain('No server was found');
});

test('a damaged login is named, and not quoted', async () => {
  const env = await newUser();
  const { stderr } = await succeed(outfall, ['login', outfall.url], { env, input: await viewerToken() });
  const path = /kept in (.*)\.$/m.exec(stderr)[1];
  await writeFile(path, 'hunter2');
  expect((await outfall.cli(['status'], { env })).stderr).toBe(
    `error: ${path} is damaged. Run "outfall login" again, or "outfall logout".\n`,
  );
});

test('a server that is not running is said so, with the next step', async () => {
  const OUTFALL_URL = `http://127.0.0.1:${await freePort()}`;
  const { status, stderr } = await outfall.cli(['status'], { env: { OUTFALL_URL } });
  expect(status).toBe(1);
  expect(stderr).toMatch(/Cannot reach Outfall at .*ECONNREFUSED.*outfall serve/s);
});

test('migrate answers in JSON alone, and a bad setting is named', async () => {
  const OUTFALL_DATABASE_URL = available('postgres') ? (await createDatabase()).url : undefined;
  const env = { OUTFALL_DATA_DIR: await scratchFolder('data'), OUTFALL_DATABASE_URL };
  expect(await json(outfall, ['migrate'], { env })).toEqual({ migrated: true });
  expect(await outfall.cli(['serve'], { env: { ...env, OUTFALL_PORT: 'many' } })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: OUTFALL_PORT .*\n$/),
  });
});
