import { Secret } from '@outfall/domain';
import { available } from '@outfall/testkit/parts';
import { createDatabase } from '@outfall/testkit/postgres';
import { scratchFolder } from '@outfall/testkit/server-process';
import * as fc from 'fast-check';
import { sql } from 'kysely';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { connectServer, isOutage, openEmbedded, type Postgres } from './index.ts';

const databases = {
  embedded: async () => openEmbedded(await scratchFolder('embedded')),
  server: async () => connectServer(new Secret((await createDatabase()).url), pino({ enabled: false })),
};

for (const [kind, open] of Object.entries(databases)) {
  describe.skipIf(kind === 'server' && !available('postgres'))(`the ${kind} database`, () => {
    let postgres: Postgres<unknown>;
    const one = async (query) => (await query.execute(postgres.db)).rows[0];

    beforeAll(async () => {
      postgres = await open();
      await sql`create table items (id int8 primary key, count int8, body json)`.execute(postgres.db);
    });
    afterAll(() => postgres.close());

    test('gives values their JavaScript types', async () => {
      expect(
        await one(sql`select 9007199254740991::int8 as big, array[1, null, -3]::int8[] as list,
          '\\x00ff'::bytea as bytes, '2026-01-02 03:04:05.678+02'::timestamptz as at,
          '{"a":[1]}'::json as json, '"text"'::jsonb as jsonb`),
      ).toStrictEqual({
        big: Number.MAX_SAFE_INTEGER,
        list: [1, null, -3],
        bytes: Buffer.from([0, 255]),
        at: new Date('2026-01-02T01:04:05.678Z'),
        json: { a: [1] },
        jsonb: 'text',
      });
    });

    test('refuses an int8 that a number would round', async () => {
      await expect(one(sql`select 9007199254740993::int8`)).rejects.toThrow('too large');
    });

    test('returns any parameter as it was sent', async () => {
      const text = fc.string({ unit: 'binary' }).map((value) => value.replaceAll('\0', ''));
      const values = fc.record(
        {
          texts: fc.array(fc.oneof(text, fc.constantFrom(null, 'NULL', '"\\{,}', '\ufeffa'))),
          numbers: fc.array(fc.maxSafeInteger()),
          blobs: fc.array(fc.uint8Array().map((bytes) => Buffer.from(bytes))),
          blob: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
          text: text.map((value) => `\ufeff${value}`),
          at: fc.date({ min: new Date(0), max: new Date('2200-01-01'), noInvalidDate: true }),
          json: fc.array(text),
        },
        { noNullPrototype: true },
      );
      await fc.assert(
        fc.property(values, async (sent) => {
          const row = await one(sql`select ${sent.texts}::text[] as texts, ${sent.numbers}::int8[] as numbers,
            ${sent.blobs}::bytea[] as blobs, ${sent.blob}::bytea as blob, ${sent.text}::text as text,
            ${sent.at}::timestamptz as at, ${JSON.stringify(sent.json)}::jsonb as json`);
          expect(row).toStrictEqual(sent);
        }),
        { seed: 1, numRuns: 50 },
      );
    });

    test('carries large values and many rows', async () => {
      const value = 'é😀'.repeat(20_000);
      const { rows } = await sql`select n, ${value} || n as value from generate_series(1, 50) n`.execute(
        postgres.db,
      );
      expect(rows.filter((row) => row.value === value + row.n)).toHaveLength(50);
    });

    test('stores JSON text as that JSON, and counts updated rows', async () => {
      await postgres.db.insertInto('items').values({ id: 1, body: '{"b":1,"a":2}' }).execute();
      const update = postgres.db.updateTable('items').set({ count: 0 }).where('id', '=', 1);

      expect((await update.executeTakeFirst()).numUpdatedRows).toBe(1n);
      expect(await one(sql`select body::text from items where id = 1`)).toEqual({ body: '{"b":1,"a":2}' });
    });

    test('keeps concurrent transactions apart, and undoes those that fail', async () => {
      await postgres.db.insertInto('items').values({ id: 2, count: 0 }).execute();
      const increment = (_, index) =>
        postgres.db.transaction().execute(async (tx) => {
          const { count } = await tx
            .selectFrom('items')
            .selectAll()
            .where('id', '=', 2)
            .forUpdate()
            .executeTakeFirst();
          await tx
            .updateTable('items')
            .set({ count: count + 1 })
            .where('id', '=', 2)
            .execute();
          if (index % 2) await sql`select 1 / ${0}::int`.execute(tx);
        });

      await Promise.allSettled(Array.from({ length: 20 }, increment));

      expect(await one(sql`select count from items where id = 2`)).toEqual({ count: 10 });
    });

    test('fails a commit after a swallowed error', async () => {
      const swallowing = postgres.db.transaction().execute((tx) => sql`selec`.execute(tx).catch(() => {}));
      await expect(swallowing).rejects.toThrow(/abort|rolled back/i);
    });

    test('honours an isolation level', async () => {
      const { rows } = await postgres.db
        .transaction()
        .setIsolationLevel('repeatable read')
        .execute((tx) => sql`show transaction_isolation`.execute(tx));
      expect(rows).toEqual([{ transaction_isolation: 'repeatable read' }]);
    });

    test('gives each of a run of good and bad statements its own answer', async () => {
      const statements = (n) => [
        sql`selec ${n}`,
        sql`select ${n}::int as n`,
        sql`select ${'x'}::int`,
        sql`select 1 / 0`,
        sql`select ${sql.lit(n)} as n`,
        sql`insert into items (id) values (${9}), (${9})`,
      ];
      const answers = await Promise.all(
        [1, 2]
          .flatMap(statements)
          .map((statement) => one(statement).catch((error) => isOutage(error) || error.code)),
      );
      expect(answers).toEqual([1, 2].flatMap((n) => ['42601', { n }, '22P02', '22012', { n }, '23505']));
    });

    test('lets the event loop turn during a chain of queries', async () => {
      await postgres.db.transaction().execute(async (tx) => {
        let turned = false;
        setImmediate(() => {
          turned = true;
        });
        for (let count = 0; count < 3; count++) await sql`select 1`.execute(tx);
        expect(turned).toBe(true);
      });
    });

    test("wakes a channel's listeners at once, until they stop", () => {
      const [wake, other] = [vi.fn(), vi.fn()];
      const stop = postgres.listen('log', wake);
      postgres.listen('other', other);

      postgres.notify('log');
      stop();
      postgres.notify('log');

      expect(wake).toHaveBeenCalledTimes(1);
      expect(other).not.toHaveBeenCalled();
    });
  });
}
