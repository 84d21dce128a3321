import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile, readlink, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { openEmbedded } from '@outfall/postgres';
import { postgresPrograms } from '@outfall/testkit/installed';
import { available } from '@outfall/testkit/parts';
import { createDatabase, startPostgres } from '@outfall/testkit/postgres';
import { scratchFolder } from '@outfall/testkit/server-process';
import { sql } from 'kysely';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, Outfall, pathOf, typesOf } from './fixtures/outfall.ts';
import { startReceiver } from './fixtures/receiver.ts';

const SLOW = 180_000;
const canDump = postgresPrograms() !== undefined && available('kafka');

async function start(options) {
  const outfall = await Outfall.start(options);
  onTestFinished(() => outfall.stop('SIGKILL'));
  return outfall;
}

async function execute(url, statement) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows;
}

const run = (program, ...args) => promisify(execFile)(join(postgresPrograms(), program), args);
const recover = (outfall, ...flags) => outfall.cli(['recover', ...flags], { env: outfall.env });
const linkOf = (outfall, uri) => readlink(join(outfall.folderOf(uri), 'current'));

async function recoveryGauge(outfall) {
  const metrics = await (await fetch(`${outfall.url}/metrics`)).text();
  return /^outfall_notices\{about="recovery"\} (.*)$/m.exec(metrics)?.[1];
}

async function recovered(outfall) {
  const { stdout, stderr } = await recover(outfall, '--yes', '--json');
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

async function saveEach(outfall, uri, ...values) {
  for (const KEY of values) {
    await outfall.save(uri, { KEY });
    await outfall.settled();
  }
}

test.skipIf(!canDump)(
  'a dump is restored twice, while Kafka, a webhook and the pods are ahead of it',
  async () => {
    const runtime = available('collector') ? 'process' : 'files';
    const outfall = await start({ stack: 'kafka', env: { OUTFALL_RUNTIME: runtime } });
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    const receiver = await startReceiver();
    await outfall.post('pxt://', '/webhooks', { url: receiver.url });
    const leaked = await outfall.call('POST', '/v1/tokens', { name: 'leaked', role: 'admin', scope: org });
    const [closed, dropped] = [await outfall.organization(), `${org}:dropped`];
    await outfall.post(org, '/dbs', { name: 'dropped' });
    const tokens = [];
    const former = await startReceiver();
    for (const scope of [closed, dropped, db]) tokens.push(await outfall.mint('viewer', scope));
    const webhooks = [];
    for (const scope of [closed, dropped, org])
      webhooks.push(await outfall.post(scope, '/webhooks', { url: former.url }));
    await saveEach(outfall, db, 'in-the-backup');
    const { head } = await outfall.settled();
    const dump = join(await scratchFolder('backup'), 'outfall.dump');
    await run('pg_dump', '--format=custom', `--file=${dump}`, outfall.env.OUTFALL_DATABASE_URL);
    const restore = async (...flags) => {
      await outfall.stop();
      await run('pg_restore', '--single-transaction', ...flags, '-d', outfall.env.OUTFALL_DATABASE_URL, dump);
    };

    await saveEach(outfall, db, 'lost-1', 'lost-2');
    await outfall.post(db, '/secrets/KEY/erase');
    await outfall.call('DELETE', `/v1/tokens/${leaked.id}`);
    await outfall.call('DELETE', `${pathOf(org)}/webhooks/${webhooks[2].id}`);
    for (const scope of [dropped, closed]) await outfall.call('DELETE', pathOf(scope));
    await outfall.post(org, '/dbs', { name: 'newer' });
    await outfall.settled();
    const ahead = await linkOf(outfall, db);
    outfall.env.OUTFALL_DATABASE_URL = (await createDatabase()).url;
    await restore();

    await expect(outfall.resume()).rejects.toThrow(/restored.*Run "outfall recover"/);
    const asked = await recover(outfall);
    expect(asked).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('add --yes') });
    for (const line of [
      `The log ends at position ${head},`,
      'Kafka holds 8 commands that the log has lost.',
      `as the lost commands did:\n  the token "leaked" of ${org}\n  the token "viewer" of ${dropped}\n`,
      `  the webhook ${webhooks[0].id} from ${closed} to ${former.url}\n`,
      new RegExp(
        `yourself:\n.* erased the old values of KEY.*\n.* deleted ${dropped}\n.* deleted ${closed}\n\n`,
      ),
    ]) {
      expect(asked.stderr).toMatch(line);
    }
    expect((await recover(outfall, '--dry-run')).stdout).toContain('Nothing was changed.');
    const first = await recovered(outfall);
    expect(first.recovered.position).toBe(head + 1);
    expect(first.workloads).toEqual({ ahead: [db], unknown: [`${org}:newer`], gone: [dropped] });
    const revoked = first.revocations.map(({ subject, data }) => [
      subject,
      data.token?.name ?? data.webhook.id,
    ]);
    expect(revoked).toEqual([
      [org, 'leaked'],
      [dropped, 'viewer'],
      [dropped, webhooks[1].id],
      [org, webhooks[2].id],
      [closed, 'viewer'],
      [closed, webhooks[0].id],
    ]);
    const sentBefore = former.requests.length;

    await outfall.resume();
    const answers = tokens.map((token) => outfall.request('GET', '/v1/me', undefined, { token }));
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([401, 401, 200]);
    expect((await outfall.get('pxt://', '/webhooks')).items).toMatchObject([{ origin: receiver.url }]);
    for (const scope of [closed, dropped]) expect(await outfall.get(scope)).toMatchObject({ uri: scope });
    expect((await outfall.request('GET', '/v1/status', undefined, leaked)).status).toBe(401);
    await eventually(async () => expect((await outfall.workload(db)).detail).toContain('log does not hold'));
    expect(await linkOf(outfall, db)).toBe(ahead);
    expect((await outfall.podFiles(db)).env.KEY).toBe('lost-2');

    const restarted = await outfall.post(db, '/restart');
    expect((await outfall.pod(db)).env.KEY).toBe('in-the-backup');
    const afterTheFirst = await linkOf(outfall, db);
    const fresh = (await outfall.history('pxt://')).slice(head);
    expect(fresh.slice(0, 7)).toMatchObject([{ type: 'outfall.log.recovered.v1' }, ...first.revocations]);
    expect(fresh[0].data).toMatchObject({ after: head, lostCommands: 8, workloadsAhead: 1 });
    expect(new Set(fresh.map(({ epoch }) => epoch))).toEqual(new Set([first.recovered.epoch]));
    await eventually(() => expect(receiver.accepted.slice(-fresh.length)).toEqual(fresh));
    expect(former.requests).toHaveLength(sentBefore);
    expect((await outfall.cli(['audit', 'verify', 'pxt://'])).status).toBe(0);

    await restore('--clean');
    const second = await recovered(outfall);
    expect(second.recovered.epoch).toBeGreaterThan(first.recovered.epoch);
    // They can have come only from the relay.
    expect(second.lostCommands.slice(8)).toEqual(fresh.filter(({ stream }) => !stream.startsWith('db-')));
    expect(second.revocations).toEqual(first.revocations);
    await outfall.resume();
    // The same position, attempt and revision once more: only the epoch tells the two restarts apart.
    expect((await outfall.post(db, '/restart')).position).toBe(restarted.position);
    await outfall.settled();
    expect(await linkOf(outfall, db)).not.toBe(afterTheFirst);
  },
  SLOW,
);

async function queryEmbedded(folder, ...statements) {
  const { db, close } = await openEmbedded(folder);
  const answers = [];
  for (const statement of statements) answers.push(await sql.raw(statement).execute(db));
  await close();
  return answers.at(-1).rows;
}

test(
  'an embedded backup is refused however it is put back, and opens only with its master key',
  async () => {
    const outfall = await start({ stack: 'embedded', env: { OUTFALL_MASTER_KEY: undefined } });
    const db = `${await outfall.organization('orders')}:orders`;
    await saveEach(outfall, db, 'in-the-backup');
    await outfall.stop('SIGKILL');
    const [backup, aside] = [await scratchFolder('backup'), await scratchFolder('aside')];
    const [database, watermark, keyFile] = ['database', 'watermark', 'master.key'].map((name) =>
      join(outfall.dataDir, name),
    );
    // Unlike Node's, this one writes into the files that are there.
    const copy = (...paths) => promisify(execFile)('cp', ['-Rp', ...paths]);
    const refusesToStart = () => expect(outfall.resume()).rejects.toThrow('Run "outfall recover"');
    await queryEmbedded(
      database,
      'create table t (n int primary key)',
      'insert into t values (1), (2)',
      'delete from t where n = 1',
    );
    await copy(database, watermark, backup);
    const key = await readFile(keyFile);
    await outfall.resume();
    await saveEach(outfall, db, 'lost-1', 'lost-2');
    const newer = `1-2-${(await outfall.settled()).head}`;
    await eventually(async () => expect(await readdir(watermark)).toEqual([newer]));
    await outfall.stop('SIGKILL');
    await queryEmbedded(database, 'vacuum t');

    await copy(join(backup, 'database'), outfall.dataDir);
    await refusesToStart();
    await copy(join(backup, 'watermark'), outfall.dataDir);
    await refusesToStart();
    // As `rsync --delete` leaves it.
    await rename(join(watermark, newer), join(aside, newer));
    await refusesToStart();
    await rename(join(aside, newer), join(watermark, newer));

    await rm(keyFile);
    expect((await recover(outfall, '--yes')).stderr).toContain(`${keyFile} is missing`);
    expect(existsSync(keyFile)).toBe(false);
    await writeFile(keyFile, randomBytes(32).toString('base64'));
    expect((await recover(outfall, '--yes')).stderr).toContain(`${keyFile} is not the key`);
    await writeFile(keyFile, key);
    expect((await recover(outfall, '--yes')).stdout).toMatch(
      /revoked since.*Without Kafka.*Ahead.*orders.*Began/s,
    );
    const byIndexAlone = [
      'set enable_seqscan = off',
      'set enable_bitmapscan = off',
      'select n from t where n > 0',
    ];
    expect(await queryEmbedded(database, ...byIndexAlone)).toEqual([{ n: 2 }]);

    await outfall.resume();
    await outfall.save(db, { OTHER: 'new' });
    expect((await outfall.pod(db)).env).toMatchObject({ KEY: 'in-the-backup', OTHER: 'new' });

    await outfall.stop();
    await rename(database, join(aside, 'database'));
    await copy(join(aside, 'database'), outfall.dataDir);
    await refusesToStart();
  },
  SLOW,
);

test.skipIf(!available('postgres'))(
  'a running server ignores a crash of Postgres, begins an epoch after a promotion, and refuses a copy',
  async () => {
    const server = await startPostgres({ fsync: false });
    onTestFinished(() => server.stop());
    await execute(server.url, "create role outfall login password 'outfall'");
    await execute(server.url, 'create database outfall owner outfall');
    const url = Object.assign(new URL('/outfall', server.url), { username: 'outfall', password: 'outfall' });
    const outfall = await start({ stack: 'embedded', env: { OUTFALL_DATABASE_URL: url.href } });
    const db = `${await outfall.organization('orders')}:orders`;
    const cutConnections = () =>
      execute(server.url, "select pg_terminate_backend(pid) from pg_stat_activity where usename = 'outfall'");

    await server.crash();
    await server.start();
    expect((await outfall.settled()).epoch).toBe(1);
    expect(await recoveryGauge(outfall)).toBe('0');

    const [{ data_directory }] = await execute(server.url, 'show data_directory');
    await execute(server.url, `copy (select) to '${data_directory}/standby.signal'`);
    await server.crash();
    await server.start();
    // A promotion leaves connections open, so none may be made before it.
    expect((await outfall.request('GET', '/readyz')).status).toBe(503);
    await execute(server.url, 'select pg_promote()');
    await eventually(async () => expect((await outfall.settled()).epoch).toBeGreaterThan(1));

    await saveEach(outfall, db, 'after');
    expect(await outfall.restarts(db)).toEqual([1]);
    const { items } = await outfall.get('pxt://', '/events?type=log.recovered');
    expect(items).toMatchObject([{ data: { automatic: true } }]);
    expect((await outfall.settled()).notices).toMatchObject([{ service: 'recovery' }]);
    expect(await recoveryGauge(outfall)).toBe('1');

    await execute(server.url, 'alter database outfall allow_connections false');
    await cutConnections();
    await execute(server.url, 'alter database outfall rename to original');
    await execute(server.url, 'create database outfall template original owner outfall');
    await eventually(() => expect(outfall.logs()).toContain('restored, copied or moved'));
    await expect(outfall.save(db, { KEY: 'refused' })).rejects.toThrow('503');
    expect((await recovered(outfall)).workloads.ahead).toEqual([]);
    expect((await outfall.settled()).notices).toEqual([]);
    expect(await recoveryGauge(outfall)).toBe('0');
  },
  SLOW,
);

/** A server that archives its WAL, with a base backup. `rewind` leaves it paused at the restore point `target`. */
async function startArchiving() {
  const server = await startPostgres({ fsync: false, local: true });
  onTestFinished(() => server.crash());
  const [{ data_directory }] = await execute(server.url, 'show data_directory');
  const { uid, gid } = await stat(data_directory);
  const options = { uid, gid, cwd: dirname(data_directory) };
  const shell = (script, ...args) => promisify(execFile)('sh', ['-ec', script, ...args], options);
  for (const setting of [
    'archive_mode = on',
    "archive_command = 'cp %p ../%f'",
    "restore_command = 'cp ../%f %p'",
    "recovery_target_name = 'target'",
  ]) {
    await execute(server.url, `alter system set ${setting}`);
  }
  await server.stop();
  await server.start();
  await shell('"$0" -d "$1" -D backup -c fast -N', join(postgresPrograms(), 'pg_basebackup'), server.url);

  const until = (condition) =>
    eventually(async () => expect(await execute(server.url, `select where ${condition}`)).toHaveLength(1));
  return {
    url: server.url,
    async rewind() {
      // A clean stop archives the last segment.
      await server.stop();
      await shell('rm -r data; cp -Rp backup data; touch data/recovery.signal');
      await server.start();
      await until("pg_get_wal_replay_pause_state() = 'paused'");
    },
    async promote() {
      await execute(server.url, 'select pg_wal_replay_resume()');
      await until('not pg_is_in_recovery()');
    },
  };
}

test.skipIf(!canDump)(
  'a recovery to a point in time is served only once it has ended, in a new epoch, and with its lost revocations',
  async () => {
    const server = await startArchiving();
    const outfall = await start({ stack: 'embedded with kafka', env: { OUTFALL_DATABASE_URL: server.url } });
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    const leaked = await outfall.call('POST', '/v1/tokens', { name: 'leaked', role: 'admin', scope: org });
    const answerToLeaked = async () => (await outfall.request('GET', '/v1/status', undefined, leaked)).status;
    const closed = await outfall.organization();
    await outfall.post(closed, '/webhooks', { url: (await startReceiver()).url });
    await saveEach(outfall, db, 'in-the-archive');
    const { head } = await outfall.settled();
    await execute(server.url, "select pg_create_restore_point('target')");
    await outfall.call('DELETE', `/v1/tokens/${leaked.id}`);
    await outfall.call('DELETE', pathOf(closed));
    await saveEach(outfall, db, 'lost');
    await eventually(async () =>
      expect((await outfall.settled()).consumers).toContainEqual(
        expect.objectContaining({ name: 'relay', lag: 0 }),
      ),
    );

    await server.rewind();
    expect(await answerToLeaked()).toBe(503);
    await eventually(() => expect(outfall.logs()).toContain('still in recovery'));
    const report = recover(outfall, '--dry-run', '--json');
    await server.promote();
    await outfall.settled();
    const [first] = (await outfall.history('pxt://')).slice(head);
    expect(first).toMatchObject({ position: head + 1, data: { after: head, automatic: true } });
    expect(first.epoch).toBeGreaterThan(1);
    await eventually(async () => expect(await answerToLeaked()).toBe(401));
    expect((await outfall.get('pxt://', '/webhooks')).items).toEqual([]);
    expect(await outfall.get(closed)).toMatchObject({ uri: closed });
    expect(await recoveryGauge(outfall)).toBe('1');
    expect(typesOf(JSON.parse((await report).stdout).lostCommands)).toEqual([
      'token.revoked',
      'organization.deleted',
      'secrets.changed',
    ]);

    // The organization is back, and its lost deletion must spare what it is given now.
    await outfall.mint('admin', closed);
    await outfall.post(closed, '/webhooks', { url: (await startReceiver()).url });
    expect(await recovered(outfall)).toMatchObject({ workloads: { ahead: [db] }, revocations: [] });
    const { items } = await outfall.get('pxt://', '/events?type=token.revoked');
    expect(items).toMatchObject([{ actor: 'outfall:serve', data: { token: { id: leaked.id } } }]);
    expect((await outfall.settled()).notices).toEqual([]);
    await outfall.post(db, '/restart');
    expect((await outfall.pod(db)).env.KEY).toBe('in-the-archive');
    expect((await outfall.cli(['audit', 'verify', 'pxt://'])).status).toBe(0);
  },
  SLOW,
);

test.skipIf(!available('postgres'))('a database that a newer release has migrated is refused', async () => {
  const outfall = new Outfall();
  const { url } = await createDatabase();
  const key = randomBytes(32).toString('base64');
  const env = { OUTFALL_DATABASE_URL: url, OUTFALL_MASTER_KEY: key, OUTFALL_OPERATOR_TOKEN: key };
  await outfall.cli(['migrate'], { env });
  await execute(url, "insert into kysely_migration values ('999-newer', '2099-01-01T00:00:00.000Z')");

  for (const command of [['serve'], ['migrate']]) {
    expect(await outfall.cli(command, { env })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('A newer release of Outfall has migrated this database.'),
    });
  }
});
