import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scratchFolder } from '@outfall/testkit/server-process';
import { describe, expect, test } from 'vitest';
import { json, succeed } from './fixtures/cli-output.ts';
import { BIN, pathOf, useOutfall } from './fixtures/outfall.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO';
const HEADERS = 'OTEL_EXPORTER_OTLP_HEADERS__TEMPO';

const outfall = useOutfall();
const run = (...args) => succeed(outfall, args);
const read = (...args) => json(outfall, args);
const keysOf = async (uri) => (await outfall.get(uri, '/secrets')).items.map(({ key }) => key);

async function fileWith(name, content) {
  const folder = await scratchFolder('cli');
  await writeFile(join(folder, name), content);
  return { folder, path: join(folder, name) };
}

function shell(script, env = {}) {
  const all = {
    PATH: process.env.PATH,
    NODE: process.execPath,
    BIN,
    OUTFALL_URL: outfall.url,
    OUTFALL_TOKEN: outfall.token,
  };
  return promisify(execFile)('sh', ['-c', `outfall() { "$NODE" "$BIN" "$@"; }\n${script}`], {
    env: { ...all, ...env },
  });
}

describe('organizations, databases and services', () => {
  test("the operator's db create also creates the organization, and an admin's does not", async () => {
    const { stdout, stderr } = await run('db', 'create', 'PXT://Acme:Orders', '--wait');
    expect(stdout).toMatch(/^Created pxt:\/\/acme:orders \(position \d+\)\.\n$/);
    expect(stderr).toContain('Created the organization pxt://acme.');

    const env = { OUTFALL_TOKEN: await outfall.mint('admin', 'pxt://acme') };
    expect(await outfall.cli(['db', 'create', 'pxt://other:orders'], { env })).toMatchObject({
      status: 1,
      stdout: '',
    });
    expect((await outfall.request('GET', pathOf('pxt://other'))).status).toBe(404);
  });

  test('an organization is created, moved to another plan and deleted by its name', async () => {
    await run('org', 'create', 'globex', '--namespace', 'tenant-1');
    await run('org', 'set-plan', 'globex', 'Pro');
    expect((await run('org', 'list')).stdout).toMatch(/^pxt:\/\/globex +pro +tenant-1 +0$/m);
    await run('org', 'delete', 'globex', '--yes');
    expect((await outfall.request('GET', pathOf('pxt://globex'))).status).toBe(404);
  });

  test('a database stops, starts and restarts', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    await run('db', 'stop', db, '--wait');
    expect((await run('db', 'stop', db)).stdout).toBe(`${db} is stopped already.\n`);
    expect(await outfall.cli(['db', 'restart', db])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('is stopped'),
    });
    await run('db', 'start', db, '--wait');
    await run('db', 'restart', db, '--wait');
    expect((await read('db', 'status', db)).workloads).toMatchObject([
      { state: 'running', pending: false, restarts: 1 },
    ]);
  });

  test('nothing is deleted by a dry run, without --yes, or through the command for another kind', async () => {
    const org = await outfall.organization('orders', 'orders/web');
    const db = `${org}:orders`;
    expect((await run('db', 'delete', db, '--dry-run', '--yes')).stdout).toContain('remove 2 workloads');
    for (const args of [
      ['db', 'delete', db],
      ['db', 'delete', org, '--yes'],
      ['service', 'delete', db, '--yes'],
      ['org', 'delete', db, '--yes'],
    ]) {
      expect((await outfall.cli(args, { input: 'orders\n' })).status).toBe(2);
    }
    expect((await outfall.cli(['backend', 'remove', db, '..'])).status).toBe(1);
    expect((await outfall.get(db)).workloads).toHaveLength(2);
  });

  test('a bare service name is taken where it is unambiguous', async () => {
    const org = await outfall.organization('a', 'a/web', 'a/only', 'b', 'b/web');
    const env = { OUTFALL_TOKEN: await outfall.mint('admin', org) };
    await succeed(outfall, ['service', 'restart', 'Only'], { env });
    await succeed(outfall, ['service', 'restart', 'web'], { env: { ...env, OUTFALL_DB_URI: `${org}:b` } });
    expect(await outfall.cli(['service', 'restart', 'web'], { env })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`${org}:a/web and ${org}:b/web`),
    });
    expect(await outfall.restarts(`${org}:a/only`, `${org}:a/web`, `${org}:b/web`)).toEqual([1, 0, 1]);
  });

  test("a database's token lists its own database and services", async () => {
    const org = await outfall.organization('a', 'a/web', 'b');
    const env = { OUTFALL_TOKEN: await outfall.mint('viewer', `${org}:a`) };
    expect(await json(outfall, ['db', 'list'], { env })).toMatchObject([{ uri: `${org}:a`, services: 1 }]);
    expect(await json(outfall, ['service', 'list'], { env })).toMatchObject([{ uri: `${org}:a/web` }]);
  });

  test('the project file names the database, and update applies its settings to one workload', async () => {
    const org = await outfall.organization('orders', 'other');
    const db = `${org}:orders`;
    const entry = `[[pixeltable.database]]\nname = '${db}'\ndb_exporter_otlp_endpoint = 'https://otlp.example.com'\n`;
    const { folder: cwd } = await fileWith('pixeltable.toml', entry);

    await succeed(outfall, ['service', 'create', 'web'], { cwd });
    await succeed(outfall, ['db', 'update', '--wait'], { cwd });
    expect((await run('db', 'config', db)).stdout).toContain('https://otlp.example.com');
    expect((await run('service', 'config', `${db}/web`)).stdout).not.toContain('https://otlp.example.com');
    await succeed(outfall, ['service', 'update', 'web'], { cwd });
    expect((await outfall.pod(`${db}/web`)).collector).toContain('https://otlp.example.com');
    expect(await outfall.cli(['db', 'update', `${org}:other`], { cwd })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('has no entry'),
    });
  });
});

describe('secrets', () => {
  test('values come from arguments, stdin and files, and are never printed', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const { path } = await fileWith('value', Buffer.from('\ufeffhunter2\r\nsecond\r\n', 'utf16le'));
    const args = [
      'secret',
      'set',
      db,
      'PIPED',
      'INLINE=hunter2=a b',
      'EMPTY=',
      '--from-file',
      `FILED=${path}`,
      '--wait',
    ];

    const { stdout, stderr } = await succeed(outfall, args, { input: 'hunter2 piped\n' });
    expect(stdout + stderr).not.toContain('hunter2');
    expect(await keysOf(db)).toContain('EMPTY');
    expect((await outfall.pod(db)).env).toMatchObject({
      PIPED: 'hunter2 piped',
      INLINE: 'hunter2=a b',
      FILED: 'hunter2\nsecond',
    });
  });

  test('import saves all of a file or none of it', async () => {
    const org = await outfall.organization();
    const refused = await outfall.cli(['secret', 'import', org, '-'], {
      input: `A=1\n${ENDPOINT}=not a url\n`,
    });
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining(ENDPOINT) });
    const endless = await outfall.cli(['secret', 'import', org, '/dev/zero']);
    expect(endless).toMatchObject({ status: 1, stderr: expect.stringContaining('1 MiB') });
    expect(await keysOf(org)).toEqual([]);

    await run('secret', 'import', org, (await fileWith('.env', 'export A=1\nB="two"\n')).path);
    expect(await keysOf(org)).toEqual(['A', 'B']);
  });

  test('a dry run prints the plan, and its version guards the save', async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    await outfall.save(org, { A: 'org' });
    const args = ['secret', 'set', db, 'A=db', `${ENDPOINT}=https://tempo.example.com`];

    const { stdout } = await run(...args, '--dry-run');
    expect(stdout).toMatch(
      new RegExp(`Backends added +TEMPO\n +Overrides the organization's +A\n +Restarts +${db}\n`),
    );
    const version = /version (\d+)/.exec(stdout)[1];
    expect(await read(...args, '--if-version', version)).toMatchObject({ changed: ['A', ENDPOINT] });
    expect((await outfall.cli(['secret', 'delete', db, 'A', '--if-version', version])).status).toBe(1);
    expect((await run('secret', 'list', db)).stdout).toMatch(/^A +db +overrides the organization's$/m);
  });

  test('a save that waits for a restart names the command that releases it', async () => {
    const db = `${await outfall.organization('orders', 'orders/web')}:orders`;
    expect((await run('secret', 'set', db, 'A=1', '--no-restart')).stderr).toContain(
      `outfall rollout start ${db}\n`,
    );
    await run('db', 'restart', db, '--wait');

    const { stderr } = await run('secret', 'set', db, 'B=2', '--json', '--wait');
    expect(stderr).toContain(`outfall service restart ${db}/web\n`);
    expect((await run('service', 'status', `${db}/web`)).stderr).toContain(
      `outfall service restart ${db}/web\n`,
    );
    await run('rollout', 'start', db, '--wait');
    expect((await outfall.pod(`${db}/web`)).env).toMatchObject({ A: '1', B: '2' });
  });

  test('--wait returns after a save that changes nothing, though a sibling has moved on', async () => {
    const org = await outfall.organization('a', 'b');
    await outfall.save(`${org}:b`, { A: '1' });
    const { stdout, stderr } = await run('secret', 'delete', `${org}:a`, 'A', '--timeout', '10s');
    expect(stdout).toContain('Nothing changed');
    expect(stderr).toContain('does not set 1 of the keys');
  });
});

describe('backends', () => {
  const grafana = [
    'grafana',
    '--endpoint',
    'https://otlp-gateway-prod-us-east-0.grafana.net/otlp',
    '--instance-id',
    '123',
  ];

  test("add writes a provider's keys, and says what it overrides and who gets the logs", async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    const first = await run('backend', 'add', org, ...grafana, '--token', 'of-org');
    expect(first.stderr).toMatch(/cumulative.*GRAFANA will receive the pods' logs/s);
    expect(first.stderr).not.toContain('overrides');

    const args = ['backend', 'add', db, ...grafana, '--ratio', '25%', '--credential-file', '-'];
    expect((await succeed(outfall, args, { input: 'of-db\n' })).stderr).toContain(
      "overrides the organization's GRAFANA",
    );
    expect((await outfall.pod(db)).collector).toContain(`Basic ${btoa('123:of-db')}`);
    expect((await run('backend', 'list', db)).stdout).toMatch(
      /^GRAFANA +active +https:\S+ \(db\) .* 0\.25 \(db\) +authorization \(db\)$/im,
    );
  });

  test('without a terminal, add names the flags that are missing', async () => {
    const { status, stderr } = await outfall.cli(['backend', 'add', await outfall.organization(), 'grafana']);
    expect(status).toBe(2);
    expect(stderr).toContain('needs --endpoint, --instance-id and --token');
  });

  test('the printed command holds no credential, and a shell runs it to the same result as add', async () => {
    const org = await outfall.organization();
    const form = [
      'backend',
      'add',
      org,
      'honeycomb',
      '--api-key',
      'hunter2',
      '--dataset',
      "it's $(echo x) `y`",
    ];
    const { stdout: command } = await run(...form, '--print-command');
    expect(command).not.toContain('hunter2');
    expect(command).toMatch(/ENDPOINT__HONEYCOMB=https:\/\/api.honeycomb.io\n$/);

    await expect(shell(command)).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringContaining('placeholder'),
    });
    await shell(command.replace(/<[\w-]+>/, 'hunter2'));
    expect(await read(...form)).toMatchObject({ recorded: false });
  });

  test('remove names the databases that still send', async () => {
    const org = await outfall.organization('own', 'inherits');
    await outfall.save(org, { [ENDPOINT]: 'https://tempo.example.com' });
    await outfall.save(`${org}:own`, { [ENDPOINT]: 'https://own.example.com' });
    expect((await run('backend', 'remove', org, 'tempo')).stderr).toContain(`of their own: ${org}:own.`);
    expect(await keysOf(org)).toEqual([]);
  });

  test('status tells a stopped workload from one that waits, and why a backend is inactive', async () => {
    const org = await outfall.organization('a', 'b');
    await outfall.post(`${org}:a`, '/stop');
    expect((await run('secret', 'set', org, `${HEADERS}=k=v`, '--no-restart')).stderr).toContain(
      'TEMPO is inactive',
    );

    const { stdout, stderr } = await run('backend', 'status', org);
    expect(stdout).toMatch(
      /:a\n +It is stopped.*:b\n +It is waiting for a restart.*TEMPO is inactive\. It has no endpoint/s,
    );
    expect(stderr).toContain(`outfall db restart ${org}:b`);
  });

  test('providers needs no server', async () => {
    const { stdout } = await succeed(outfall, ['backend', 'providers'], { env: { OUTFALL_TOKEN: '' } });
    expect(stdout).toMatch(/^honeycomb +Honeycomb +us, eu +--api-key \[--dataset\]$/m);
  });
});

describe('history', () => {
  test('reads as sentences, oldest first, each effect with its cause', async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    const env = { OUTFALL_TOKEN: await outfall.mint('admin', org, { owner: 'platform-team' }) };
    const keys = [`${HEADERS}=k=hunter2`, `${ENDPOINT}=https://tempo.example.com`];
    const { position } = await json(
      outfall,
      ['secret', 'set', db, ...keys, '--reason', 'New tracing', '--wait'],
      { env },
    );

    const { stdout, stderr } = await run('history', db, '--limit', '5');
    const sentences = stdout
      .trimEnd()
      .split('\n')
      .map((line) => line.replace(/^(\S+ +){3}/, '').replace(/revision \w+/, 'revision R'));
    expect(sentences[0]).toMatch(/^\S+ \(platform-team\) changed/);
    expect(sentences[0]).toContain(
      `the backend TEMPO of ${db}: set ${HEADERS} and ${keys[1]}. Reason: New tracing`,
    );
    expect(sentences.slice(1)).toEqual(
      [
        'has the backends CLOUDWATCH and TEMPO',
        'got revision R',
        'was told to restart on revision R',
        'restarted on revision R',
      ].map((effect) => `${db} ${effect}, because of ${position}.`),
    );
    expect(stderr).toContain(`--before ${position}`);
    expect((await read('history', db, '--before', `${position}`)).at(-1).type).toBe(
      'outfall.start.completed.v1',
    );
  });

  test('a reader that leaves early is no error', async () => {
    const { stderr } = await shell('{ outfall history --json --limit 1000; echo "status $?" >&2; } | true');
    expect(stderr).toBe('status 0\n');
  });
});

test('a token is printed alone on stdout, listed, and refused once revoked', async () => {
  const org = await outfall.organization();
  const { stdout } = await run(
    'token',
    'create',
    org,
    '--name',
    'evil\u202egpj',
    '--role',
    'viewer',
    '--expires',
    '2d',
  );
  const env = { OUTFALL_TOKEN: stdout };
  const [token] = await json(outfall, ['token', 'list'], { env });
  expect(Math.round((Date.parse(token.expiresAt) - Date.now()) / 3_600_000)).toBe(48);
  expect((await run('token', 'list', org)).stdout).toContain('evil\\u202egpj');

  await run('token', 'revoke', token.id);
  expect(await outfall.cli(['status'], { env })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('revoked'),
  });
});

describe.concurrent('wrong usage', () => {
  const org = 'pxt://acme';

  test.each([
    [['hunter2'], 'Unknown command'],
    [['webhook', 'add', org, '--key', 'A', '--key', 'hunter2'], 'Give it once.'],
    [['secret', 'set', org, '--tokn=hunter2'], 'Unknown option --tokn.'],
    [['secret', 'set', org, 'A=1', '-----BEGIN\nhunter2'], 'Unknown option.'],
    [['secret', 'set', org, 'API_KEY', 'hunter2'], 'Assignment 2 has no "="'],
    [['secret', 'set', org, 'A=Bearer', 'hunter2'], 'Assignment 2 has no "="'],
    [['secret', 'set', org, 'hunter2'], 'Stdin gave no value'],
    [['secret', 'set', org, 'sk-hunter2=='], 'Key 1 is not valid'],
    [['secret', 'set', org, 'A=hunter2', 'A=2'], 'named twice'],
    [['secret', 'set', 'A=hunter2'], 'Give a URI'],
    [['secret', 'set', org, 'A=1', '--if-version', 'hunter2'], '--if-version is invalid'],
    [['secret', 'delete', org, 'A=hunter2'], 'Key 1 is not valid'],
    [['org', 'set-plan', 'acme', 'hunter2'], 'Choose from community, pro'],
    [['db', 'status', 'pxt://a:hunter2_'], 'pxt://ORG:DB'],
    [['db', 'logs', `${org}:a`, '--trace', 'hunter2'], '32 lowercase hex digits'],
    [['login', 'http://127.0.0.1', 'hunter2'], 'Too many arguments. Expected 1 argument but got 2.'],
    [['serve', '--only', 'api,hunter2'], 'Choose from api, relay'],
    [['secert', 'list'], 'Did you mean secret?'],
    [['db'], 'Usage: outfall db'],
  ])('%j ends with status 2, and echoes no argument', async (args, message) => {
    const { status, stdout, stderr } = await outfall.cli(args, { cwd: outfall.dataDir });
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toContain(message);
    expect(stderr).not.toContain('hunter2');
  });
});

test('a command loads none of the packages that only the server needs', async () => {
  const db = `${await outfall.organization('orders')}:orders`;
  const { folder: cwd } = await fileWith('pixeltable.toml', `[[pixeltable.database]]\nname = '${db}'\n`);
  const { stderr } = await succeed(outfall, ['secret', 'set', 'A'], {
    cwd,
    input: '1',
    env: { NODE_DEBUG: 'esm' },
  });
  const loaded = new Set(
    [...stderr.matchAll(/node_modules\/((?:@[\w-]+\/)?[\w.-]+)/g)].map(([, name]) => name),
  );
  expect(loaded).toContain('commander');
  expect([...loaded].filter((name) => /^(zod|fastify|pino|kysely|pg|immutable|tldts)$/.test(name))).toEqual(
    [],
  );
});
