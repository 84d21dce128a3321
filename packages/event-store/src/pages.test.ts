import { onBothDatabases } from '@outfall/testkit/migrated-database';
import { sql } from 'kysely';
import { beforeAll, expect, test } from 'vitest';
import { Aggregates, append, PAGE_BYTES, readAhead, readLog, readRows } from './index.ts';

const COUNT = 40;
const EVENT_BYTES = PAGE_BYTES / 16;
const stream = 'org-large';
const draft = { stream, type: 'outfall.access.denied.v1', subject: 'pxt://acme', actor: 'operator' };
const positionsOf = (events) => events.map(({ position }) => position);
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

onBothDatabases((postgres) => {
  beforeAll(async () => {
    const drafts = upTo(COUNT).map(() => ({ ...draft, data: { reason: 'x'.repeat(EVENT_BYTES) } }));
    await append(postgres.db, [{ stream, drafts }]);
  });

  test('large events come in short pages, and none is left out', async () => {
    const pages = [];
    for await (const events of readAhead(0, (after) => readLog(postgres.db, after))) pages.push(events);

    expect(pages.map(({ length }) => length)).toEqual([16, 16, 8]);
    expect(positionsOf(pages.flat())).toEqual(upTo(COUNT));
  });

  test('a page of the newest is cut at its old end', async () => {
    const { events, more } = await readRows(postgres.db.selectFrom('events'), { direction: 'desc' });

    expect([positionsOf(events), more]).toEqual([upTo(COUNT).reverse().slice(0, 16), true]);
  });

  test('an aggregate is loaded through short pages to its end', async () => {
    expect((await new Aggregates('test').load(postgres.db, stream)).head.version).toBe(COUNT);
  });

  test('an append is flushed even where commits are not by default', async () => {
    const setting = await postgres.db.transaction().execute(async (trx) => {
      await sql`set local synchronous_commit = off`.execute(trx);
      await append(trx, []);
      return (await sql`show synchronous_commit`.execute(trx)).rows;
    });

    expect(setting).toEqual([{ synchronous_commit: 'on' }]);
  });
});
