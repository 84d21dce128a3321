import { randomUUID } from 'node:crypto';
import { connectBus } from '@outfall/bus';
import { readTopic, startKafka } from '@outfall/testkit/kafka';
import { available } from '@outfall/testkit/parts';
import { createDatabase } from '@outfall/testkit/postgres';
import { recordedLog } from '@outfall/testkit/recorded-log';
import { startTcpProxy } from '@outfall/testkit/tcp-proxy';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, Outfall, pathOf, typesOf } from './fixtures/outfall.ts';

describe.skipIf(!['postgres', 'kafka'].every(available))(
  'a server on Postgres and Kafka',
  { timeout: 120_000 },
  () => {
    const outfall = new Outfall();
    const network = {};

    beforeAll(async () => {
      const [kafka, database] = await Promise.all([startKafka({ proxied: true }), createDatabase()]);
      const url = new URL(database.url);
      Object.assign(network, {
        brokers: kafka.brokers,
        kafka: kafka.proxied.proxy,
        postgres: await startTcpProxy(Number(url.port)),
      });
      url.port = `${network.postgres.port}`;
      const env = { OUTFALL_DATABASE_URL: url.href, OUTFALL_KAFKA_BROKERS: kafka.proxied.brokers.join() };
      Object.assign(outfall, await Outfall.start({ stack: 'embedded', env }));
      return () =>
        Promise.all([
          outfall.stop('SIGKILL'),
          kafka.crash(),
          network.kafka.close(),
          network.postgres.close(),
        ]);
    });

    const probe = async (path) => (await fetch(outfall.url + path)).status;

    async function expectAllPublished() {
      await outfall.settled();
      const read = (topic) => readTopic(network.brokers, `${outfall.env.OUTFALL_KAFKA_PREFIX}.${topic}`);
      const published = new Set((await Promise.all(['changes', 'effects'].map(read))).flat());
      const log = await outfall.history('pxt://');
      expect(log.filter((event) => !published.has(JSON.stringify(event)))).toEqual([]);
    }

    test('takes and applies writes while Kafka is down, says so, and publishes them all afterwards', async () => {
      const db = `${await outfall.organization('orders')}:orders`;
      await expectAllPublished();
      network.kafka.cut();
      onTestFinished(network.kafka.heal);

      const { position } = await outfall.save(db, { A: 'while down' });
      await eventually(async () => {
        const status = await outfall.get('pxt://', '/status');
        expect(status).toMatchObject({ settled: false, notices: [{ service: 'relay' }] });
        expect(status.applied).toBeGreaterThanOrEqual(position);
      });
      expect((await outfall.podFiles(db)).env.A).toBe('while down');
      expect(await probe('/readyz')).toBe(200);
      network.kafka.heal();

      await expectAllPublished();
      expect(await outfall.restarts(db)).toEqual([1]);
      await eventually(async () => expect((await outfall.get('pxt://', '/status')).notices).toEqual([]));
    });

    test('acts on no message that the log does not hold', async () => {
      const org = await outfall.organization('orders');
      await outfall.post(`${org}:orders`, '/restart');
      await outfall.settled();
      const real = (await outfall.history(org)).find(({ type }) => type === 'outfall.restart.requested.v1');
      const next = { ...real, streamversion: real.streamversion + 1, position: real.position + 100 };
      const values = [real, next, { ...next, type: 'outfall.database.deleted.v1' }].map((event) =>
        JSON.stringify(event),
      );
      const bus = connectBus(
        { brokers: network.brokers, prefix: outfall.env.OUTFALL_KAFKA_PREFIX, partitions: 2 },
        recordedLog().logger,
      );
      onTestFinished(() => bus.close());

      await bus.publish(
        [...values, 'the last, unreadable'].map((value) => ({
          topic: 'changes',
          key: org.slice('pxt://'.length),
          value,
        })),
      );
      await eventually(async () =>
        expect(await (await fetch(`${outfall.url}/metrics`)).text()).toContain(
          'outfall_messages_unreadable_total{service="projector"} 1',
        ),
      );
      await outfall.save(`${org}:orders`, { A: 'real' });

      expect((await outfall.pod(`${org}:orders`)).env.A).toBe('real');
      expect(await outfall.restarts(`${org}:orders`)).toEqual([2]);
    });

    test('is alive but not ready while Postgres is down, and then finishes what it had accepted', async () => {
      const org = await outfall.organization('orders', 'stock');
      const headers = { 'idempotency-key': randomUUID() };
      const write = () =>
        outfall.request('PATCH', `${pathOf(org)}/dbs/stock/secrets`, { set: { A: '2' } }, { headers });
      await outfall.save(`${org}:orders`, { A: '1' });
      network.postgres.cut();
      onTestFinished(network.postgres.heal);

      const refused = await write();
      expect([refused.body.code, refused.headers.get('retry-after')]).toEqual(['unavailable', '1']);
      expect((await outfall.request('GET', pathOf(org))).status).toBe(503);
      expect([await probe('/healthz'), await probe('/readyz'), await probe('/metrics')]).toEqual([
        200, 503, 200,
      ]);
      network.postgres.heal();

      await eventually(async () => expect((await write()).status).toBe(200));
      expect(await outfall.restarts(`${org}:orders`, `${org}:stock`)).toEqual([1, 1]);
      expect(await probe('/readyz')).toBe(200);
    });

    test('restarts each workload once, though it is killed in the middle of a rollout', async () => {
      const names = Array.from({ length: 15 }, (_, index) => `db${index}`);
      const org = await outfall.organization(...names);
      const uris = names.map((name) => `${org}:${name}`);

      await outfall.save(org, { A: '1' });
      // Without a pause between two looks, the rollout cannot run to its end unseen.
      while (!typesOf((await outfall.get(org, '/events?limit=40')).items).includes('restart.sent'));
      await outfall.stop('SIGKILL');
      const killedAt = Date.now();
      await outfall.resume();

      expect(await outfall.restarts(...uris)).toEqual(uris.map(() => 1));
      for (const uri of uris) expect((await outfall.podFiles(uri)).env.A).toBe('1');
      const completed = (await outfall.history(org)).filter(
        ({ type }) => type === 'outfall.restart.completed.v1',
      );
      expect(completed.map(({ subject }) => subject).sort()).toEqual(uris.toSorted());
      expect(Date.parse(completed.at(-1).time)).toBeGreaterThan(killedAt);
      await expectAllPublished();
    });
  },
);
