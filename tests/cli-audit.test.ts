import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import { startTcpProxy } from '@outfall/testkit/tcp-proxy';
import pg from 'pg';
import { beforeAll, describe, expect, test } from 'vitest';
import { json, launch, succeed } from './fixtures/cli-output.ts';
import { HAS_PTY, onTerminal } from './fixtures/cli-terminal.ts';
import { useOutfall } from './fixtures/outfall.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO';
const [OLD, NEW] = ['https://old.example.com', 'https://new.example.com'];
const REASON = 'Zürich \u2028 😀';

const outfall = useOutfall();
const run = (...args) => succeed(outfall, args);
const read = (...args) => json(outfall, args);
const linesOf = (text) => text.trimEnd().split('\n');
const failure = (status, text) => ({ status, stderr: expect.stringContaining(text) });

async function fileWith(content) {
  const path = join(await scratchFolder('cli'), 'file');
  await writeFile(path, content);
  return path;
}

/** A database whose backend has moved from one host to another. */
async function moved() {
  const org = await outfall.organization('orders');
  const db = `${org}:orders`;
  const first = await outfall.save(db, { [ENDPOINT]: OLD, API_KEY: 'hunter2' });
  await outfall.settled(db);
  const second = await outfall.save(db, { [ENDPOINT]: NEW, EXTRA: 'hunter3' }, { reason: REASON });
  await outfall.settled(db);
  return { org, db, first: `${first.position}`, second: `${second.position}` };
}

describe('reading the past', () => {
  let past: Awaited<ReturnType<typeof moved>>;
  beforeAll(async () => {
    past = await moved();
  });

  test('history says from what to what, and its next page keeps the filters', async () => {
    const filters = [
      '--database',
      'orders',
      '--backend',
      'tempo',
      '--actor',
      'operator',
      '--type',
      'secrets',
      '--since',
      '1h',
    ];
    const { stdout, stderr } = await run('history', past.org, ...filters, '--limit', '1');
    expect(stdout).toContain(`${ENDPOINT}=${NEW} (was ${OLD})`);
    const next = /outfall (history .*)/.exec(stderr)[1].split(' ');
    expect(await read(...next)).toMatchObject([{ position: Number(past.first) }]);
    expect(await read('history', past.db, '--key', 'API_KEY')).toHaveLength(1);
    expect(await read('history', past.db, '--until', '2020-01-01')).toEqual([]);
  });

  test('--at reads secrets, backends and config as they were', async () => {
    expect((await run('secret', 'list', past.db, '--at', past.first)).stdout).not.toContain('EXTRA');
    expect((await run('backend', 'list', past.db, '--at', past.first)).stdout).toContain(OLD);
    expect((await run('db', 'config', past.db, '--at', past.first)).stdout).toContain(OLD);
  });

  test('show, diff, why and destinations explain a change, and print no value', async () => {
    const { db, first, second } = past;
    const [show, diff, why, hosts] = await Promise.all(
      [
        ['show', second],
        ['diff', db, first],
        ['why', db],
        ['audit', 'destinations', db, '--since', '1d'],
      ].map(async (args) => (await run(...args)).stdout),
    );
    expect(show).toMatch(/^operator changed the backend TEMPO.*Effects.*restart\.completed/s);
    expect(diff).toMatch(/^\+ EXTRA +\[secret\] \(db\)$/m);
    expect(diff).toContain(`~ TEMPO  endpoint ${OLD} -> ${NEW}\n`);
    expect(why).toMatch(new RegExp(`^API_KEY +db +operator +${first} `, 'm'));
    expect(hosts).toMatch(new RegExp(`^new.example.com.* now +operator \\(position ${second}\\)$`, 'm'));
    expect(hosts).toMatch(new RegExp(`^old.example.com.*Z +operator \\(position ${first}\\)$`, 'm'));
    expect(show + diff + why + hosts).not.toContain('hunter');
  });

  test('--follow misses and repeats nothing, across its start and a break', async ({ onTestFinished }) => {
    const org = await outfall.organization();
    const proxy = await startTcpProxy(outfall.port);
    onTestFinished(() => proxy.close());
    const args = ['history', org, '--follow', '--json', '--type', 'secrets', '--limit', '9999'];
    const following = launch(outfall, args, { OUTFALL_URL: `http://127.0.0.1:${proxy.port}` });
    const saved = [];
    const save = async () => saved.push((await outfall.save(org, { N: `${saved.length}` })).position);

    let live = false;
    const started = following.says('stderr', 'Following').finally(() => {
      live = true;
    });
    while (!live) await save();
    await started;
    proxy.cut();
    await following.says('stderr', 'Connecting again');
    await save();
    proxy.heal();
    await following.says('stdout', `"position":${saved.at(-1)},`);

    following.child.stdout.destroy();
    await outfall.save(org, { N: 'unread' });
    const { status, stdout } = await following.ended;
    expect({ status, positions: linesOf(stdout).map((line) => JSON.parse(line).position) }).toEqual({
      status: 0,
      positions: saved,
    });
  });

  test('revert and restore are saves, and the history names them', async () => {
    const { db, first, second } = await moved();
    expect(await outfall.cli(['revert', db, first])).toMatchObject(failure(1, ENDPOINT));
    expect((await run('revert', db, second, '--dry-run')).stdout).toMatch(/Backends changed +TEMPO/);
    await run('revert', db, second, '--wait');
    expect((await outfall.podFiles(db)).collector).toContain(OLD);
    await run('restore', db, '--to', second, '--no-restart');
    expect(linesOf((await run('history', db, '--type', 'secrets')).stdout).slice(-2)).toEqual([
      expect.stringContaining(`by reverting ${second}: set ${ENDPOINT}=${OLD} (was ${NEW}); unset EXTRA.`),
      expect.stringContaining(`by restoring position ${second}, without a restart`),
    ]);
  });

  test.each([
    [['history', 'pxt://', '--since', '2027-01-04 09:30'], 'with its zone'],
    [['history', 'pxt://', '--key', 'A', '--key', 'B'], 'Give it once'],
    [['history', 'pxt://', '--since', '1h', '--until', '2d'], 'Swap them'],
    [['diff', 'pxt://acme', 'hunter2'], 'one or two points'],
    [['revert', 'pxt://acme'], 'the position of one save'],
    [['audit', 'verify', 'pxt://', '--file', 'log.jsonl'], 'not both'],
  ])('%j is wrong usage', async (args, message) => {
    expect(await outfall.cli(args)).toMatchObject(failure(2, message));
  });
});

// The log stands still for these, so they do not run beside the other suites.
describe('export and verify', () => {
  const kept = { db: '', log: '', checkpoint: '', path: '' };
  const offline = async (content, ...args) =>
    outfall.cli(['audit', 'verify', '--file', await fileWith(content), ...args], {
      env: { OUTFALL_URL: undefined, OUTFALL_TOKEN: undefined, HOME: outfall.dataDir },
    });

  beforeAll(async () => {
    kept.db = (await moved()).db;
    await outfall.settled();
    const [exported, checkpoint] = await Promise.all([
      run('audit', 'export', 'pxt://'),
      run('audit', 'checkpoint', 'pxt://'),
    ]);
    expect(exported.stderr).toBe('');
    Object.assign(kept, {
      log: exported.stdout,
      checkpoint: checkpoint.stdout,
      path: await fileWith(checkpoint.stdout),
    });
  });

  test.concurrent('an export is ASCII, and has the same verdict as the live log, however it was saved', async () => {
    expect(kept.log).toMatch(/^[\n -~]+$/);
    const live = await run('audit', 'verify', '--checkpoint', kept.path);
    expect(live).toMatchObject({
      stdout: expect.stringContaining(`Verified ${linesOf(kept.log).length} events`),
      stderr: '',
    });

    const unescaped = linesOf(kept.log).map((line) => JSON.stringify(JSON.parse(line)));
    expect(unescaped.join()).toContain(REASON);
    const windows = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n\r\n')}`, 'utf16le');
    expect(
      await offline(windows(unescaped.join('\n')), '--checkpoint', await fileWith(windows(kept.checkpoint))),
    ).toEqual(live);
  });

  test.concurrent.each([
    [
      'an edit',
      (lines) => lines.with(2, lines[2].replace('"actor":"', '"actor":"x')),
      'position 3, line 3. It does not match its hash',
    ],
    ['a removal', (lines) => ['', ...lines.toSpliced(2, 1)], 'position 3, line 4. It is missing'],
    [
      'a line cut short',
      (lines) => [lines[0], lines[1].slice(0, 50)],
      'position 2, line 2. It is not one whole JSON object',
    ],
    ['a truncation', (lines) => lines.slice(0, 4), 'position 5. It ends at position 4'],
  ])('%s is named', async (_, damage, message) => {
    const verdict = await offline(damage(linesOf(kept.log)).join('\n'), '--checkpoint', kept.path);
    expect(verdict).toMatchObject({ status: 1, stdout: expect.stringContaining(message) });
  });

  test.concurrent('what is partial, or has no checkpoint, says so', async () => {
    const { stdout, stderr } = await run('audit', 'export', kept.db, '--type', 'secrets');
    expect(stderr).toContain('This export is partial');
    expect(await offline(stdout)).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/partial.*no checkpoint/s),
    });
    expect(await outfall.cli(['audit', 'verify', kept.db, '--checkpoint', kept.path])).toMatchObject(
      failure(1, 'The checkpoint is of pxt://,'),
    );
  });

  test.concurrent('a file of another kind gets no verdict, and is told what it is', async () => {
    const csv = (await run('audit', 'export', kept.db, '--format', 'CSV')).stdout;
    expect(csv).toMatch(/^\ufeff"position",.*Zürich/s);
    expect(await offline(csv)).toMatchObject({ ...failure(1, 'is CSV'), stdout: '' });
    expect(await offline('\r\n')).toMatchObject(failure(1, 'is empty'));
    expect(await offline(kept.checkpoint)).toMatchObject(failure(1, 'one event on each line'));
  });

  test.concurrent('a transfer that is cut between two lines fails', async ({ onTestFinished }) => {
    const server = createServer((_, response) => {
      response
        .writeHead(200, { 'content-type': 'application/jsonl' })
        .write('{}\n', () => response.destroy());
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const env = { OUTFALL_URL: `http://127.0.0.1:${server.address().port}` };
    expect(await outfall.cli(['audit', 'export', 'pxt://'], { env })).toMatchObject(failure(1, 'incomplete'));
  });
});

describe('repairs', () => {
  test('a leaked key is found, and erased only once nothing runs it and someone has agreed', async () => {
    const { db, first } = await moved();
    await outfall.save(db, { API_KEY: 'new' }, { apply: 'manual' });
    const erase = ['secret', 'erase', db, 'API_KEY'];
    expect((await run('secret', 'where', db, 'API_KEY')).stdout).toContain(`or is about to, in ${db}.`);
    expect(await outfall.cli([...erase, '--yes'])).toMatchObject(failure(1, 'Restart them first'));

    await run('rollout', 'start', db, '--wait');
    expect(await outfall.cli(erase)).toMatchObject(failure(2, 'add --yes'));
    expect((await run(...erase, '--dry-run', '--yes')).stdout).toContain('would erase 1 old value');
    if (HAS_PTY) {
      const terminal = onTerminal(outfall, erase);
      await terminal.answer('Erase? [y/N]', '\r');
      expect((await terminal.ended()).status).toBe(1);
    }
    expect((await run(...erase, '--yes', '--wait')).stdout).toContain('Erased 1 old value of API_KEY');
    expect(await outfall.cli(['restore', db, '--to', first])).toMatchObject(failure(1, 'has been erased'));
  });

  test("the fleet's rollout is waited for to its end", async () => {
    const { position } = await read('rollout', 'start', 'pxt://', '--wait');
    expect((await outfall.get('pxt://', '/status')).settled).toBe(true);
    expect((await run('show', `${position}`)).stdout).toContain('operator started a rollout in pxt://.');
  });

  test.skipIf(!available('postgres'))(
    '--check fails on a wrong row, until a rebuild has repaired it',
    async () => {
      const database = new pg.Client(outfall.env.OUTFALL_DATABASE_URL);
      await database.connect();
      await database.query('update rollouts set done = done + 1 where id = (select min(id) from rollouts)');
      await database.end();

      const check = ['replay', 'rebuild', '--check'];
      expect(await outfall.cli(check)).toMatchObject({
        status: 1,
        stdout: expect.stringMatching(/rollouts +\d rows?/),
      });
      expect((await run('replay', 'rebuild')).stdout).toContain('Repaired');
      expect((await run(...check)).stdout).toContain('match the log');
    },
  );

  test('republishing without Kafka and rotating without a new key say what is missing', async () => {
    expect(await outfall.cli(['replay', 'republish', '--wait'])).toMatchObject(
      failure(1, 'OUTFALL_KAFKA_BROKERS'),
    );
    expect(await outfall.cli(['key', 'rotate'])).toMatchObject(failure(1, 'OUTFALL_PREVIOUS_MASTER_KEY'));
  });
});
