import { inspect } from 'node:util';
import { Secret } from '@outfall/domain';
import { freePort } from '@outfall/testkit/free-port';
import { available } from '@outfall/testkit/parts';
import { createDatabase, startPostgres } from '@outfall/testkit/postgres';
import { recordedLog } from '@outfall/testkit/recorded-log';
import { startTcpProxy } from '@outfall/testkit/tcp-proxy';
import { sql } from 'kysely';
import { Migrator } from 'kysely/migration';
import pg from 'pg';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { connectServer, isOutage, THEN_COMMIT } from './index.ts';

const eventually = (read) => expect.poll(read, { timeout: 30_000 });
const failure = (work) =>
  work.then(
    () => expect.unreachable(),
    (error) => error,
  );

function connect(url, limits = {}) {
  const { logger, lines } = recordedLog('debug');
  const postgres = connectServer(new Secret(String(url)), logger, limits);
  onTestFinished(() => postgres.close());
  return { ...postgres, lines, ping: () => sql`select 1`.execute(postgres.db) };
}

async function listening(postgres, channel) {
  const wake = vi.fn();
  postgres.listen(channel, wake);
  await eventually(() => wake).toHaveBeenCalledTimes(1);
  return wake.mockClear();
}

test.for([
  'postgres://outfall:hunter/2@127.0.0.1/outfall',
  'postgres://outfall:12/hunter@127.0.0.1/outfall',
  'postgres://outfall:12?hunter@127.0.0.1/outfall',
  'postgres://outfall:12#hunter@127.0.0.1/outfall',
  'postgres://outfall:hunter@127.0.0.1:port/outfall',
  'host=127.0.0.1 password=hunter',
  'mysql://outfall:hunter@127.0.0.1/outfall',
])('refuses the URL %s without quoting it', async (url) => {
  const error = await failure((async () => connect(url))());
  expect(error.message).toContain('must look like postgres://');
  expect(inspect(error)).not.toContain('hunter');
});

test('a refused connection is an outage, but the same error from elsewhere is not', async () => {
  const error = await failure(
    connect(`postgres://outfall:hunter@127.0.0.1:${await freePort()}/outfall\n`).ping(),
  );

  expect(error.message).toMatch(/^Postgres is unavailable: connect ECONNREFUSED/);
  expect([error, new Error('append failed', { cause: error })].map(isOutage)).toEqual([true, true]);
  expect(isOutage(Object.assign(new Error('connect ECONNREFUSED'), { code: 'ECONNREFUSED' }))).toBe(false);
});

describe.skipIf(!available('postgres'))('a Postgres server', () => {
  let url: URL;
  beforeEach(async () => {
    const database = await createDatabase();
    url = new URL(database.url);
    onTestFinished(database.drop);
  });

  async function behindProxy(limits = {}) {
    const proxy = await startTcpProxy(Number(url.port));
    onTestFinished(() => proxy.close());
    return { proxy, ...connect(Object.assign(new URL(url), { host: `127.0.0.1:${proxy.port}` }), limits) };
  }

  test.for([
    ['keeps its plans on a connection of its own', false, { plans: 1, scans: 'off' }],
    ['leaves nothing on a connection that a pooler lends', true, { plans: 0, scans: 'on' }],
  ])('routine work %s', async ([, pooled, left]) => {
    const proxy = await startTcpProxy(Number(url.port));
    onTestFinished(() => proxy.close());
    // A pooler answers a login with a process id of its own making.
    const disguise = (bytes) => {
      const at = bytes.indexOf('K\0\0\0\x0c');
      return at < 0 ? undefined : bytes.fill(0, at + 5, at + 9);
    };
    if (pooled) void proxy.tamperOnce(disguise, new AbortController().signal);
    const { routine } = connect(Object.assign(new URL(url), { port: proxy.port }));
    const look = sql`select count(*) as plans, current_setting('enable_seqscan') as scans from pg_prepared_statements`;

    await look.execute(routine);

    expect((await look.execute(routine)).rows).toEqual([left]);
  });

  test('a wrong password is no outage, and is never shown', async () => {
    url.password = 'wrong-horse';
    const { ping, listen, lines } = connect(url);
    listen('log', () => {});

    const error = await failure(ping());

    expect([error.code, isOutage(error)]).toEqual(['28P01', false]);
    await eventually(() => lines[0]?.reason).toContain('password authentication failed');
    expect(inspect([error, lines], { depth: null, showHidden: true })).not.toContain('wrong-horse');
  });

  test('a backend killed inside a transaction is an outage, and the next query works', async () => {
    const { db, ping } = connect(url);
    const killed = db.transaction().execute(async (tx) => {
      const { rows } = await sql`select pg_backend_pid() as pid`.execute(tx);
      await sql`select pg_terminate_backend(${rows[0].pid}, 10000)`.execute(db);
      await sql`select 1`.execute(tx);
    });

    expect(isOutage(await failure(killed))).toBe(true);
    expect((await ping()).rows).toHaveLength(1);
  });

  test('a connection that is cut in a migration is an outage', async () => {
    const { db, proxy } = await behindProxy();
    const provider = { getMigrations: async () => ({ first: { up: async () => proxy.cut() } }) };

    expect((await new Migrator({ db, provider }).migrateToLatest()).error).toSatisfy(isOutage);
  });

  test('a frozen server is an outage for open and new connections, and does not hold up closing', async () => {
    const { proxy, ping, listen, close } = await behindProxy({
      connectTimeoutMs: 2_000,
      queryTimeoutMs: 2_000,
    });
    await listening({ listen }, 'log');
    await ping();

    proxy.freeze();
    expect((await Promise.all([failure(ping()), failure(ping())])).map(isOutage)).toEqual([true, true]);
    proxy.heal();
    await ping();

    proxy.freeze();
    await close();
  });

  test('an exhausted pool is an outage', async () => {
    const { db, ping } = connect(url, { connections: 1, connectTimeoutMs: 2_000 });
    expect(isOutage(await db.connection().execute(() => failure(ping())))).toBe(true);
  });

  test.for([undefined, 'serializable'])('a frozen process loses its lock (isolation: %s)', async (level) => {
    const lock = sql`select pg_advisory_xact_lock(1)`;
    const transaction = connect(url, { idleInTransactionMs: 500 }).db.transaction();
    let takenOver = false;

    const frozen = (level ? transaction.setIsolationLevel(level) : transaction).execute(async (tx) => {
      await lock.execute(tx);
      await lock.execute(connect(url).db);
      takenOver = true;
    });

    expect([isOutage(await failure(frozen)), takenOver]).toEqual([true, true]);
  });

  test('a notification wakes another process, and its own only once', async () => {
    const [sender, receiver] = [connect(url), connect(url)];
    const own = await listening(sender, 'the "log"');
    const other = await listening(receiver, 'the "log"');
    const marker = await listening(sender, 'marker');

    sender.notify('the "log"');
    await eventually(() => other).toHaveBeenCalledTimes(1);
    receiver.notify('marker');
    await eventually(() => marker).toHaveBeenCalled();

    expect(own).toHaveBeenCalledTimes(1);
  });

  test('a burst sends its first and last notification, even when closing follows at once', async () => {
    const client = new pg.Client(url.href);
    const heard = [];
    await client.connect();
    await client.on('notification', ({ channel }) => heard.push(channel)).query('listen log');
    const { notify, close } = connect(url);

    for (let count = 0; count < 1000; count++) notify('log');
    await close();

    await client.query('select 1');
    await client.end();
    expect(heard).toEqual(['log', 'log']);
  });

  test('a listener reconnects and is woken, since it may have missed something', async () => {
    const { proxy, listen, notify, lines } = await behindProxy();
    const wake = await listening({ listen }, 'log');

    proxy.cut();
    await eventually(() => lines.length).toBe(1);
    notify('log');
    expect(wake).toHaveBeenCalledTimes(1);
    proxy.heal();

    await eventually(() => wake).toHaveBeenCalledTimes(2);
    connect(url).notify('log');
    await eventually(() => wake).toHaveBeenCalledTimes(3);
  });

  test.for(['stop', 'crash'])('a %s is an outage that ends when the server is back', async (end) => {
    const server = await startPostgres();
    onTestFinished(() => server.crash());
    const { db, ping } = connect(server.url);
    await sql`create table kept as select 1 as n`.execute(db);

    await server[end]();
    expect(isOutage(await failure(ping()))).toBe(true);
    await server.start();

    expect((await sql`select n from kept`.execute(db)).rows).toEqual([{ n: 1 }]);
  });
});

describe.skipIf(!available('postgres'))("a transaction's last statement", () => {
  async function withTable() {
    const { db } = connect((await createDatabase()).url, { connections: 2 });
    await sql`create table numbers (n integer primary key)`.execute(db);
    const insert = (trx, n, ending = sql``) => sql`insert into numbers values (${n}) ${ending}`.execute(trx);
    const stored = async () => (await sql`table numbers`.execute(db)).rows.map(({ n }) => n);
    return { db, insert, stored };
  }

  test('commits without waiting for this process, and nothing may follow it', async () => {
    const { db, insert, stored } = await withTable();

    await db.transaction().execute(async (trx) => {
      await insert(trx, 1);
      await insert(trx, 2, THEN_COMMIT);
      expect(await stored()).toEqual([1, 2]);
      await expect(insert(trx, 3)).rejects.toThrow('has had its last statement');
    });
    expect(await stored()).toEqual([1, 2]);
  });

  test('takes the others with it when it fails, and leaves the connection fit for use', async () => {
    const { db, insert, stored } = await withTable();

    const twice = db.transaction().execute((trx) => insert(trx, 1).then(() => insert(trx, 1, THEN_COMMIT)));
    await expect(twice).rejects.toThrow('duplicate key');
    await db.transaction().execute((trx) => insert(trx, 2));

    expect(await stored()).toEqual([2]);
  });
});

describe.skipIf(!available('postgres'))("a database's own defaults", () => {
  async function connectWith(setting) {
    const { url } = await createDatabase();
    await sql.raw(`alter database ${new URL(url).pathname.slice(1)} set ${setting}`).execute(connect(url).db);
    return connect(url).db;
  }

  test('do not raise the isolation level', async () => {
    const db = await connectWith("default_transaction_isolation = 'serializable'");
    const level = async (via) =>
      (await sql`show transaction_isolation`.execute(via)).rows[0].transaction_isolation;

    expect([await level(db), await db.transaction().execute(level)]).toEqual([
      'read committed',
      'read committed',
    ]);
  });

  test('make it an outage to write to a server that has turned read-only', async () => {
    const db = await connectWith('default_transaction_read_only = on');

    expect(isOutage(await failure(sql`create table numbers (n integer)`.execute(db)))).toBe(true);
  });
});
