import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { lockFolder } from '@outfall/disk';
import { scratchFolder } from '@outfall/testkit/server-process';
import { sql } from 'kysely';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { isDiskFull, openEmbedded } from './index.ts';

let template: string;
beforeAll(async () => {
  template = await scratchFolder('embedded');
  const { db, close } = await openEmbedded(template);
  await sql`create table items (n int, body text)`.execute(db);
  await close();
});

/** Deeper than a socket's path may be. */
async function existingFolder() {
  const folder = join(await scratchFolder('embedded'), 'My data é'.padEnd(120, '.'));
  fs.cpSync(template, folder, { recursive: true });
  return folder;
}

async function open(folder) {
  const postgres = await openEmbedded(folder);
  onTestFinished(() => postgres.close());
  return postgres;
}

function inAnotherProcess(folder, script) {
  const imports = `import fs from 'node:fs'; import { sql } from 'kysely';
    import { isDiskFull, openEmbedded } from '@outfall/postgres'; const folder = ${JSON.stringify(folder)};`;
  const child = spawn(process.execPath, ['--input-type=module', '--eval', imports + script], {
    cwd: import.meta.dirname,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

test('each commit is flushed to disk, and a read is not', async () => {
  const { db } = await open(await existingFolder());
  await sql`select * from items`.execute(db);
  const fsync = vi.spyOn(fs, 'fsyncSync');
  onTestFinished(() => fsync.mockRestore());

  for (let n = 0; n < 20; n++) await sql`insert into items values (${n})`.execute(db);
  await sql`select * from items`.execute(db);

  expect(fsync).toHaveBeenCalledTimes(20);
});

test('a second process is refused until the first crashes, and then finds its commits', async () => {
  const folder = await existingFolder();
  const first = inAnotherProcess(
    folder,
    `const { db } = await openEmbedded(folder);
    await sql\`insert into items values (1)\`.execute(db);
    await sql\`insert into items values (2)\`.execute(await db.startTransaction().execute());
    console.log('written');
    process.stdin.resume();`,
  );
  await once(first.stdout, 'data');

  await expect(openEmbedded(folder)).rejects.toThrow(
    `Another Outfall process is using the embedded database in ${folder}`,
  );
  first.kill('SIGSTOP');
  await expect(openEmbedded(folder)).rejects.toThrow('Another Outfall process');
  first.kill('SIGKILL');
  await once(first, 'exit');

  const { db } = await open(folder);
  expect((await sql`select n from items`.execute(db)).rows).toEqual([{ n: 1 }]);
});

test.each([
  ['a table', 'base'],
  ['the write-ahead log, which makes Postgres panic', 'pg_wal'],
])('with no space for %s, a write fails as an outage, and the next works once there is', async (_, part) => {
  const folder = await existingFolder();
  const { db } = await open(folder);
  const insert = (n) =>
    db
      .transaction()
      .execute((trx) => sql`insert into items select ${n}::int from generate_series(1, 1000)`.execute(trx));
  await insert(1);
  const { writeSync } = fs;
  const files = fs.readdirSync(join(folder, 'cluster', part), { recursive: true });
  const inodes = new Set(files.map((file) => fs.statSync(join(folder, 'cluster', part, file)).ino));
  const full = vi.spyOn(fs, 'writeSync').mockImplementation((fd, ...rest) => {
    if (inodes.has(fs.fstatSync(fd).ino)) throw Object.assign(new Error('full'), { code: 'ENOSPC' });
    return writeSync(fd, ...rest);
  });
  onTestFinished(() => full.mockRestore());

  await expect(insert(2)).rejects.toSatisfy(isDiskFull);
  full.mockRestore();
  await insert(3);

  expect((await sql`select n, count(*) from items group by n order by n`.execute(db)).rows).toEqual([
    { n: 1, count: 1000 },
    { n: 3, count: 1000 },
  ]);
});

test('of several that lock a folder at once, no two succeed', async () => {
  const folder = await scratchFolder('lock');
  const attempts = await Promise.allSettled([1, 2, 3, 4].map(() => lockFolder(folder, 'In use.')));
  const holders = attempts.filter(({ status }) => status === 'fulfilled');

  expect(holders.length).toBeLessThanOrEqual(1);
  await holders[0]?.value();
  expect(fs.readdirSync(folder)).toEqual([]);
});

test('a first start that is killed half-way is begun again, in a private folder', async () => {
  const folder = join(await scratchFolder('embedded'), 'data', 'postgres');
  const killed = inAnotherProcess(
    folder,
    `const { writeSync } = fs;
    let writes = 0;
    fs.writeSync = (...args) => (++writes > 200 ? process.kill(process.pid, 'SIGKILL') : writeSync(...args));
    await openEmbedded(folder);`,
  );
  expect(await once(killed, 'exit')).toEqual([null, 'SIGKILL']);
  expect(fs.readdirSync(join(folder, 'cluster.new'))).not.toEqual([]);

  const { db } = await open(folder);

  expect((await sql`select 1 as n`.execute(db)).rows).toEqual([{ n: 1 }]);
  expect([folder, join(folder, '..')].map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o700]);
});

test("closing keeps the process's exit code and lets it end", async () => {
  const script = 'const { close } = await openEmbedded(folder); process.exitCode = 3; await close();';
  expect(await once(inAnotherProcess(await existingFolder(), script), 'exit')).toEqual([3, null]);
});

test('a busy database is analyzed and checkpointed by itself', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { db } = await open(await existingFolder());
  await sql`insert into items select n, repeat('x', 1500) from generate_series(1, 25000) n`.execute(db);
  const state = async () => {
    const { rows } = await sql`select reltuples, pg_current_wal_lsn() - redo_lsn < 1e6 as checkpointed
      from pg_control_checkpoint(), pg_class where relname = 'items'`.execute(db);
    return rows[0];
  };
  expect(await state()).toEqual({ reltuples: -1, checkpointed: false });

  vi.advanceTimersToNextTimer();

  await expect.poll(state, { timeout: 30_000 }).toEqual({ reltuples: 25_000, checkpointed: true });
});
