import { randomUUID } from 'node:crypto';
import { append, chainHash, LOG_CHANNEL, readStream } from '@outfall/event-store';
import { createMetrics } from '@outfall/service-host';
import { onBothDatabases } from '@outfall/testkit/migrated-database';
import { recordedLog } from '@outfall/testkit/recorded-log';
import * as fc from 'fast-check';
import { sql } from 'kysely';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { readProgress, subscribe } from '../index.ts';

const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 25 });

onBothDatabases((postgres) => {
  beforeAll(async () => {
    await sql`create table handled (n serial, stream text, event json)`.execute(postgres.db);
  });

  async function write(count, stream = `org-${randomUUID()}`) {
    const draft = { stream, type: 'outfall.access.denied.v1', subject: 'pxt://acme', actor: 'operator' };
    const drafts = Array.from({ length: count }, (_, n) => ({
      ...draft,
      data: { n },
    }));
    await append(postgres.db, [{ stream, drafts }]);
    postgres.notify(LOG_CHANNEL);
    return (await readStream(postgres.db, stream, 0)).events;
  }

  async function handledOf([{ stream }]) {
    const { rows } = await sql`select event from handled where stream = ${stream} order by n`.execute(
      postgres.db,
    );
    return rows.map(({ event }) => event);
  }

  /** A consumer that stores what it is handed. With `messages`, the test plays the broker, to deliver in any order. */
  function start({ messages = false, fails = () => false } = {}) {
    const broker = {};
    const bus = messages && {
      consume: (options) => Object.assign(broker, options, { stop: async () => {} }),
    };
    const { logger, lines } = recordedLog();
    const host = { service: 'projector', postgres, db: postgres.db, bus, logger, metrics: createMetrics() };
    const subscription = subscribe(host, { topic: 'changes' }, async (trx, runs) => {
      const events = runs.flatMap((run) => run.events);
      await sql`
        insert into handled (stream, event)
        select value ->> 'stream', value from json_array_elements(${JSON.stringify(events)}::json)
      `.execute(trx);
      if (events.some(fails)) throw new Error('It cannot be handled.');
      return undefined;
    });
    onTestFinished(subscription.stop);
    const encode = (value) =>
      value === null || Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value));
    return { ...subscription, lines, deliver: (values) => broker.handle(values.map(encode)) };
  }

  describe('messages', () => {
    test('that repeat, skip and overtake each other give two replicas each event once, in order', async () => {
      const replicas = [start({ messages: true }), start({ messages: true })];
      const batches = fc.array(fc.array(fc.nat(9), { maxLength: 8 }), { maxLength: 5 });

      await fc.assert(
        fc.property(batches, async (picks) => {
          const streams = [await write(5), await write(5)];
          const all = streams.flat();
          await Promise.all(
            picks.map((batch, n) => replicas[n % 2].deliver(batch.map((index) => all[index]))),
          );
          await replicas[0].deliver(streams.map((events) => events.at(-1)));

          expect(await Promise.all(streams.map(handledOf))).toEqual(streams);
        }),
        { seed: 1, numRuns: 25 },
      );
    });

    const rechained = (previous, event) => ({ ...event, hash: chainHash(previous.hash, event) });
    test.each([
      ['is cut short', (_, event) => Buffer.from(JSON.stringify(event).slice(0, -9))],
      ['is a tombstone', () => null],
      ['is other JSON', () => ['an', 'array']],
      ['has other data', (_, event) => ({ ...event, data: { forged: true } })],
      [
        'has other data and a hash to match',
        (first, event) => rechained(first, { ...event, data: { forged: true } }),
      ],
      ['has its data left out', (_, event) => ({ ...event, data: undefined })],
      ['has its position as text', (_, event) => ({ ...event, position: `${event.position}` })],
      ['claims a far later version', (_, event) => ({ ...event, streamversion: 2 ** 50 })],
    ])("are replaced by the log's event when one %s", async (_, spoil) => {
      const { deliver, lines } = start({ messages: true });
      const [first, second, third] = await write(3);

      await deliver([first, spoil(first, second)]);
      await deliver([third]);

      expect(await handledOf([first])).toEqual([first, second, third]);
      expect(lines).toEqual([]);
    });

    test('from a topic that is ahead of a restored log do no harm, then or later', async () => {
      const { deliver } = start({ messages: true });
      const [first] = await write(1);
      const lost = rechained(first, {
        ...first,
        streamversion: 2,
        position: first.position + 1,
        data: { lost: true },
      });
      const stranger = rechained({ hash: '' }, { ...first, stream: 'org-unknown' });

      await deliver([first, lost, stranger]);
      expect([await handledOf([first]), await handledOf([stranger])]).toEqual([[first], []]);

      const events = await write(1, first.stream);
      await deliver([lost, events[1]]);
      expect(await handledOf(events)).toEqual(events);
      const checkpoints = postgres.db
        .selectFrom('checkpoints')
        .select('stream')
        .where('stream', '=', stranger.stream);
      expect(await checkpoints.execute()).toEqual([]);
    });

    test('that never come are read from the log', async () => {
      const events = await write(3);

      start({ messages: true });

      await eventually(async () => expect(await handledOf(events)).toEqual(events));
    });
  });

  describe('following the log', () => {
    test('goes on from its checkpoints after a stop, past a page, and leaves the other topic alone', async () => {
      const first = start();
      const [{ stream }] = await write(2);
      await eventually(async () => expect(await handledOf([{ stream }])).toHaveLength(2));
      await first.stop();
      const effect = {
        stream: 'db-x',
        type: 't',
        subject: 's',
        actor: 'a',
        data: {},
      };
      await append(postgres.db, [{ stream: 'db-x', drafts: [{ ...effect, effectKey: randomUUID() }] }]);
      await write(1100, stream);

      start();
      start();

      await eventually(async () =>
        expect((await handledOf([{ stream }])).length).toBeGreaterThanOrEqual(1102),
      );
      const versions = (await handledOf([{ stream }])).map(({ streamversion }) => streamversion);
      expect(versions).toEqual(Array.from({ length: 1102 }, (_, n) => n + 1));
      expect(await handledOf([effect])).toEqual([]);
    });

    test('parks a stream that fails, in view, while others go on, and then takes it up where it stopped', async () => {
      const [{ stream }] = await write(1);
      const neighbour = await write(1);
      let broken = true;
      start({ fails: (event) => broken && event.stream === stream });
      const projectorIn = ({ consumers }) => consumers.find(({ name }) => name === 'projector');

      await eventually(async () => expect(await handledOf(neighbour)).toEqual(neighbour));
      // Enough to move the consumer's cursor past the parked events.
      const [events, later] = [await write(2, stream), await write(150)];
      await eventually(async () => expect(await handledOf(later)).toEqual(later));

      const ageOf = ({ time }) => (Date.now() - Date.parse(time)) / 1000;
      await sql`update consumers set enabled = true, position = ${events[0].position - 1} where name = 'relay'`.execute(
        postgres.db,
      );
      const least = ageOf(events[0]);
      const progress = await readProgress(postgres.db, {});
      for (const name of ['projector', 'relay']) {
        const { lagSeconds } = progress.consumers.find((consumer) => consumer.name === name);
        expect(lagSeconds).toBeGreaterThan(least - 0.002);
        expect(lagSeconds).toBeLessThan(ageOf(events[0]) + 0.002);
      }
      expect(await handledOf(events)).toEqual([]);
      expect(projectorIn(progress)).toMatchObject({ lag: 3, parked: 1 });
      expect(progress).toMatchObject({
        applied: events[0].position - 1,
        waiting: [{ consumer: 'projector', subject: 'pxt://acme', note: 'It cannot be handled.' }],
      });
      const ofTenant = await readProgress(postgres.db, { organizationId: stream.slice('org-'.length) });
      expect(ofTenant.waiting).toMatchObject([{ note: 'Outfall met an error, and keeps trying.' }]);
      expect(JSON.stringify(ofTenant)).not.toContain('lagSeconds');

      broken = false;
      await eventually(async () => expect(await handledOf(events)).toEqual(events));
      expect(projectorIn(await readProgress(postgres.db, {}))).toMatchObject({
        lag: 0,
        lagSeconds: 0,
        parked: 0,
      });
    });
  });
});
