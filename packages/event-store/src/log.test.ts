import { randomUUID } from 'node:crypto';
import { commandStream, evolve, INITIAL_STATE, toSnapshot } from '@outfall/domain';
import { onBothDatabases } from '@outfall/testkit/migrated-database';
import { queryCost } from '@outfall/testkit/query-cost';
import * as fc from 'fast-check';
import { sql } from 'kysely';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  Aggregates,
  append,
  chainHash,
  isChained,
  NO_HASH,
  positionAt,
  readEvents,
  readHead,
  readLog,
  readStream,
} from './index.ts';

const newStream = () => commandStream(randomUUID());

function draft(stream, fields = {}) {
  return {
    stream,
    type: 'outfall.access.denied.v1',
    subject: 'pxt://',
    actor: 'operator',
    data: {},
    ...fields,
  };
}

test('the hash of an event never changes, or every stored log would read as tampered with', () => {
  const event = {
    type: 'outfall.plan.changed.v1',
    subject: 'pxt://acme',
    time: '2026-01-15T09:02:00.000Z',
    position: 2,
    epoch: 1,
    stream: 'org-0mgb2k1aa3f9c27d41e05',
    streamversion: 2,
    actor: 'operator',
    data: { plan: 'pro', reason: 'Upgraded – “pro” from today', requestId: 'req-2' },
  };

  expect(chainHash('b3b4144849d7653f7c225cfc5549138b207a9592cdaf12dd63b56b79c587ded9', event)).toBe(
    '40d80d55c45194580b2210afe2a055814a319fe8f2df603d50dd137e58a28b48',
  );
});

onBothDatabases((postgres) => {
  const appendTo = async (stream, drafts, run = {}) =>
    (
      await append(postgres.db, [{ stream, drafts: drafts.map((fields) => draft(stream, fields)), ...run }])
    ).get(stream);

  describe('append', () => {
    test('gives times that never fall, even if the clock does, so that a time leads to a position', async () => {
      const { db } = postgres;
      const stream = newStream();
      await appendTo(stream, [{}]);
      const ahead = new Date(Date.now() + 60_000);
      await db.updateTable('log_head').set({ time: ahead }).execute();
      await appendTo(stream, [{}, {}]);

      const [first, second, third] = (await readStream(db, stream, 0)).events;
      expect([second.time, third.time]).toEqual([ahead.toISOString(), ahead.toISOString()]);
      const times = [new Date(0), new Date(first.time), new Date(ahead - 1), ahead];
      const positions = await Promise.all(times.map((time) => positionAt(db, time)));
      expect(positions).toEqual([0, first.position, first.position, third.position]);
    });

    test('leaves no gap under concurrent writers, so a reader that follows a position misses nothing', async () => {
      const { db } = postgres;
      const { position: start } = await readHead(db);
      const shared = newStream();
      const writer = async () => {
        const own = newStream();
        for (let n = 0; n < 10; n++) {
          const runs = [own, shared].map((stream) => ({ stream, drafts: [draft(stream), draft(stream)] }));
          await append(db, runs);
          const failing = db
            .transaction()
            .execute((trx) => append(trx, runs).then(() => Promise.reject('undone')));
          await expect(failing).rejects.toBe('undone');
        }
      };
      const followed = [];
      let writing = true;
      const follow = async () =>
        followed.push(...(await readLog(db, followed.at(-1)?.position ?? start)).events);

      const written = Promise.all(Array.from({ length: 6 }, writer)).finally(() => {
        writing = false;
      });
      while (writing) await follow();
      await written;
      await follow();

      expect(followed.map(({ position }) => position - start)).toEqual(
        Array.from({ length: 240 }, (_, n) => n + 1),
      );
      const ofShared = followed.filter(({ stream }) => stream === shared);
      expect(ofShared.map(({ streamversion }) => streamversion)).toEqual(
        Array.from({ length: 120 }, (_, n) => n + 1),
      );
      expect(isChained(NO_HASH, ofShared)).toBe(true);
    });

    test('accepts one of several runs that expect the same head', async () => {
      const stream = newStream();
      const { hash: expected } = await appendTo(stream, [{}]);

      const heads = await Promise.all(Array.from({ length: 6 }, () => appendTo(stream, [{}], { expected })));

      expect(heads.filter(Boolean)).toMatchObject([{ version: 2 }]);
    });

    test('stores nothing of a refused run, and all of the runs beside it', async () => {
      const { db } = postgres;
      const [before, stale, answered, after] = [newStream(), newStream(), newStream(), newStream()];
      const runOf = (stream, key, version = 1) => ({
        stream,
        expected: NO_HASH,
        drafts: [draft(stream)],
        values: [{ scopeId: stream, key: 'K', version, digest: 'AA==', ciphertext: 'AA==' }],
        answers: [{ key, request: 'r', version, sealed: 'AA==' }],
      });
      const { position } = (await append(db, [runOf(stale, 'used')])).get(stale);

      const heads = await append(db, [
        runOf(before, 'before'),
        { ...runOf(stale, 'stale', 2), erasures: [{ scopeId: stale }] },
        runOf(answered, 'used'),
        runOf(after, 'after'),
      ]);

      expect(Object.fromEntries(heads)).toEqual({
        [before]: { version: 1, position: position + 1, hash: expect.any(String) },
        [after]: { version: 1, position: position + 2, hash: expect.any(String) },
      });
      expect((await readHead(db)).position).toBe(position + 2);
      const values = await db.selectFrom('secret_values').select(['scope_id', 'version']).execute();
      expect(new Set(values)).toEqual(
        new Set([stale, before, after].map((scope_id) => ({ scope_id, version: 1 }))),
      );
      const answers = await db.selectFrom('answers').select('key').orderBy('key').execute();
      expect(answers.map(({ key }) => key)).toEqual(['after', 'before', 'used']);
    });

    test('confirms a head without adding to it', async () => {
      const stream = newStream();
      const head = await appendTo(stream, [{}]);

      expect(await appendTo(stream, [], { expected: head.hash })).toEqual(head);
      expect(await appendTo(stream, [], { expected: NO_HASH })).toBeUndefined();
      expect((await readHead(postgres.db)).position).toBe(head.position);
    });

    test('drops an effect that the log holds, also when writers race, and chains the rest', async () => {
      const stream = `db-${randomUUID()}`;
      const effects = (...names) => names.map((name) => ({ effectKey: `${stream} ${name}`, subject: name }));

      await Promise.all(Array.from({ length: 4 }, () => appendTo(stream, effects('a', 'b'))));
      await appendTo(stream, effects('c', 'a', 'd'));

      const events = (await readStream(postgres.db, stream, 0)).events;
      expect(events.map(({ subject }) => subject)).toEqual(['a', 'b', 'c', 'd']);
      expect(events.at(-1).position - events[0].position).toBe(3);
      expect(isChained(NO_HASH, events)).toBe(true);
    });
  });

  describe('the chain', () => {
    test('is the same in SQL and in TypeScript, for any text that comes back as it was written', async () => {
      const awkward = fc.constantFrom(
        '\\u0000',
        '"',
        "'",
        '\\',
        ' ',
        '\r\n',
        '\u2028',
        '\ufeff',
        'e\u0301',
        '😀',
        '\x7f',
        '10',
        '9',
      );
      const text = fc
        .array(fc.oneof(awkward, fc.string({ unit: 'binary' })), { maxLength: 4 })
        .map((parts) => parts.join('').replaceAll('\0', ''));
      const number = fc.oneof(fc.maxSafeInteger(), fc.double({ noNaN: true, noDefaultInfinity: true }));
      const value = fc.oneof(
        text,
        number,
        fc.boolean(),
        fc.constant(undefined),
        fc.array(text),
        fc.dictionary(text, text),
      );
      const fields = fc.record({
        subject: text,
        actor: text,
        data: fc.dictionary(text, value, { maxKeys: 5 }),
      });

      await fc.assert(
        fc.property(fc.array(fields, { minLength: 1, maxLength: 4 }), async (drafts) => {
          const stream = newStream();
          await appendTo(stream, drafts.slice(0, 1));
          await appendTo(stream, drafts.slice(1));

          const events = (await readStream(postgres.db, stream, 0)).events;
          const written = events.map(({ subject, actor, data }) => ({ subject, actor, data }));
          expect(written).toEqual(JSON.parse(JSON.stringify(drafts)));
          expect(isChained(NO_HASH, JSON.parse(JSON.stringify(events)))).toBe(true);
        }),
        { seed: 1, numRuns: 60 },
      );
    });

    test('breaks when a field changes, or an event is left out or moved', async () => {
      const stream = newStream();
      await appendTo(stream, [{}, { data: { a: 1 } }, {}]);
      const [first, second, third] = (await readStream(postgres.db, stream, 0)).events;
      const changes = {
        type: 'x',
        subject: 'x',
        actor: 'x',
        stream: 'x',
        time: 'x',
        data: { a: '1' },
        position: 0,
        streamversion: 0,
        epoch: 2,
      };

      expect(isChained(NO_HASH, [first, second, third])).toBe(true);
      for (const [field, value] of Object.entries(changes)) {
        expect(isChained(NO_HASH, [first, { ...second, [field]: value }, third]), field).toBe(false);
      }
      for (const events of [
        [second, third],
        [first, third],
        [first, third, second],
      ]) {
        expect(isChained(NO_HASH, events)).toBe(false);
      }
    });
  });

  test.each([
    "update events set actor = 'someone'",
    'delete from events',
    'truncate events cascade',
    "insert into events select * from events limit 1 on conflict (position) do update set actor = 'someone'",
  ])('the database refuses: %s', async (statement) => {
    await appendTo(newStream(), [{}]);

    for (const role of ['origin', 'replica']) {
      const run = postgres.db.transaction().execute(async (trx) => {
        await sql.raw(`set local session_replication_role = ${role}`).execute(trx);
        await sql.raw(statement).execute(trx);
      });
      await expect(run).rejects.toThrow('events are immutable');
    }
  });

  describe('an aggregate', () => {
    /** An organization's life, in which every part of the state comes and goes. */
    function life(count) {
      const changes = [
        ['organization.created', { organizationId: 'o', organization: 'acme', plan: 'pro', namespace: 'n' }],
      ];
      for (let n = 0; changes.length < count; n++) {
        const db = { databaseId: `d${n}`, database: `db${n}` };
        const set = [
          { key: `K${n % 7}` },
          { key: 'OTEL_EXPORTER_OTLP_ENDPOINT', setting: `https://${n}.example.com`, confined: true },
        ];
        changes.push(
          ['database.created', { ...db, workloadId: `w${n}` }],
          ['service.created', { ...db, service: 'web', workloadId: `s${n}`, project: { protocol: 'grpc' } }],
          ['token.created', { ...db, token: { id: `t${n}`, name: 't', role: 'admin', owner: 'me' } }],
          [
            'secrets.changed',
            { ...(n % 5 ? db : {}), set, unset: [`K${(n + 3) % 7}`], apply: n % 4 ? 'auto' : 'manual' },
          ],
          [['database.deleted', 'database.stopped', 'restart.requested'][n % 3], db],
        );
      }
      return changes.slice(0, count).map(([type, data]) => ({ type: `outfall.${type}.v1`, data }));
    }
    const plain = (state) => JSON.parse(JSON.stringify(toSnapshot(state)));
    const replay = (changes) =>
      plain(changes.reduce((state, change, n) => evolve(state, change, n + 1), INITIAL_STATE));
    const snapshotsOf = (stream) =>
      postgres.db.selectFrom('snapshots').select('version').where('stream', '=', stream).execute();

    async function withSnapshotAt(version, changes) {
      const stream = newStream();
      await appendTo(stream, changes);
      const writer = new Aggregates('writer');
      await writer.keep(postgres.db, stream, await writer.load(postgres.db, stream, version));
      expect(await snapshotsOf(stream)).toEqual([{ version }]);
      return stream;
    }

    test('from a snapshot and its tail equals a replay, at any version', async () => {
      const changes = life(2050);
      const stream = await withSnapshotAt(1003, changes);

      for (const through of [0, 1000, 1003, 1004, 2002, 2003, 2050]) {
        const { state, head } = await new Aggregates('reader').load(postgres.db, stream, through);
        expect([head.version, plain(state)]).toEqual([through, replay(changes.slice(0, through))]);
      }
    });

    test('whose events are slow to apply is loaded whole, with statements in between', async () => {
      const [stream, changes] = [newStream(), life(5)];
      await appendTo(stream, changes);
      let now = 0;
      const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 1000));
      onTestFinished(() => clock.mockRestore());

      const cost = await queryCost(postgres.db, (trx) => new Aggregates('reader').load(trx, stream));

      expect([plain(cost.result.state), cost.statements]).toEqual([replay(changes), 1 + changes.length]);
    });

    test('is loaded from its snapshot, unless the log no longer holds the event that it was made at', async () => {
      const changes = life(1001);
      const stream = await withSnapshotAt(1000, changes);
      const alter = (fields) =>
        postgres.db.updateTable('snapshots').set(fields).where('stream', '=', stream).execute();
      const planOf = async () =>
        (await new Aggregates('reader').load(postgres.db, stream)).state.organization.plan;

      await alter({ state: sql`replace(state::text, '"pro"', '"community"')::json` });
      expect(await planOf()).toBe('community');

      await alter({ hash: 'from before a restore' });
      expect(await planOf()).toBe('pro');
    });

    test('that is cached from a commit which never happened is dropped', async () => {
      const { db } = postgres;
      const [stream, aggregates] = [newStream(), new Aggregates('reader')];
      const [created, database] = life(2);
      await appendTo(stream, [created]);
      const undone = db.transaction().execute(async (trx) => {
        await append(trx, [{ stream, drafts: [draft(stream, database)] }]);
        await aggregates.load(trx, stream);
        throw new Error('undone');
      });
      await expect(undone).rejects.toThrow('undone');
      await appendTo(stream, [{}]);

      const { state, head } = await aggregates.load(db, stream);

      const [last] = await readEvents(db.selectFrom('events').where('position', '=', head.position));
      expect([state.organization.databases.size, head.hash]).toEqual([0, last.hash]);
    });
  });
});
