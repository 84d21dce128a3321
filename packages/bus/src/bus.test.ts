import { randomUUID } from 'node:crypto';
import { Secret } from '@outfall/domain';
import {
  type KafkaServer,
  readMessages,
  readTopic,
  sharedBrokers,
  startKafka,
  withAdmin,
} from '@outfall/testkit/kafka';
import { available } from '@outfall/testkit/parts';
import { recordedLog } from '@outfall/testkit/recorded-log';
import { afterAll, beforeAll, describe, expect, test as plainTest, vi } from 'vitest';
import { connectBus } from './index.ts';

const changes = (...values) => values.map((value) => ({ topic: 'changes', key: 'acme', value }));

function connect(brokers, settings = {}, level = 'info') {
  const { logger, lines } = recordedLog(level);
  const { prefix = randomUUID() } = settings;
  const bus = connectBus({ brokers, prefix, partitions: 3, ...settings }, logger);

  function follow(before = async () => {}, group = 'readers') {
    const seen = [];
    const handle = async (values) => {
      await before(values.map(String));
      seen.push(...values.map(String));
    };
    return { seen, ...bus.consume({ group, topic: 'changes', handle }) };
  }
  return { bus, prefix, topic: `${prefix}.changes`, lines, follow };
}

// These tests mostly wait, so they run side by side, and each takes these from its own context.
const test = plainTest.extend({
  eventually: ({ task }, use) => use((read) => task.context.expect.poll(read, { timeout: 45_000 })),
  openBus: ({ onTestFinished }, use) =>
    use((...args) => {
      const opened = connect(...args);
      onTestFinished(() => opened.bus.close());
      return opened;
    }),
});

describe.skipIf(!available('kafka')).concurrent('the bus', () => {
  let brokers: string[];
  beforeAll(async () => {
    brokers = await sharedBrokers();
  });

  function createTopic(topic, name, value) {
    const topics = [{ topic, numPartitions: 1, replicationFactor: 1, configEntries: [{ name, value }] }];
    return withAdmin(brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
  }

  test('creates its topics and publishes CloudEvents, with nothing to log', async ({
    openBus,
    eventually,
  }) => {
    const { bus, prefix, topic, lines, follow } = openBus(brokers);
    const { seen } = follow();

    await bus.publish([...changes('one'), { topic: 'effects', key: 'acme:orders', value: 'two' }]);

    const [message] = await readMessages(brokers, topic);
    expect([message.key, message.value, message.headers['content-type']].map(String)).toEqual([
      'acme',
      'one',
      'application/cloudevents+json; charset=UTF-8',
    ]);
    expect(await readTopic(brokers, `${prefix}.effects`)).toEqual(['two']);
    expect(await withAdmin(brokers, (admin) => admin.fetchTopicOffsets(topic))).toHaveLength(3);
    await eventually(() => seen).toEqual(['one']);
    expect(lines).toEqual([]);
  });

  test('keeps each key in order, across concurrent calls that exceed the size limit', async ({
    openBus,
    eventually,
  }) => {
    const { bus, follow } = openBus(brokers);
    const messages = Array.from({ length: 900 }, (_, n) => ({
      topic: 'changes',
      key: `${n % 7}`,
      value: `${n} ${'é'.repeat(5000)}`,
    }));

    await Promise.all([bus.publish(messages.slice(0, 800)), bus.publish(messages.slice(800))]);

    const { seen } = follow();
    await eventually(() => seen.length).toBe(900);
    const byKey = (numbers) => numbers.toSorted((a, b) => (a % 7) - (b % 7));
    expect(byKey(seen.map((value) => Number.parseInt(value, 10)))).toEqual(byKey([...messages.keys()]));
  });

  test('without a number of partitions it creates no topic, and reads one once it is there', async ({
    openBus,
    eventually,
  }) => {
    const { prefix, topic, lines, follow } = openBus(brokers, { partitions: undefined });
    const { seen } = follow();
    await eventually(() => lines[0]?.reason).toContain(`There is no topic ${topic}`);
    expect(await withAdmin(brokers, (admin) => admin.listTopics())).not.toContain(topic);

    await openBus(brokers, { prefix }).bus.publish(changes('one'));
    await eventually(() => seen).toEqual(['one']);
  });

  test('names the setting of a topic whose compression it cannot read', async ({ openBus, eventually }) => {
    const { bus, topic, lines, follow } = openBus(brokers);
    await createTopic(topic, 'compression.type', 'lz4');
    await bus.publish(changes('one'));
    follow();
    await eventually(() => lines[0]?.reason).toContain('compression.type=producer');
  });

  test("fits a topic's smaller limit, and names the setting when one message cannot", async ({ openBus }) => {
    const { bus, topic } = openBus(brokers);
    await createTopic(topic, 'max.message.bytes', '5000');
    const values = Array.from({ length: 30 }, (_, n) => `${n}`.padEnd(1000));

    await bus.publish(changes(...values));

    expect(await readTopic(brokers, topic)).toEqual(values);
    await expect(bus.publish(changes('x'.repeat(6000)))).rejects.toThrow('max.message.bytes');
  });

  test('says why it cannot create a topic', async ({ openBus }) => {
    const { bus } = openBus(brokers, { replicationFactor: 3 });
    await expect(bus.publish(changes('one'))).rejects.toThrow(/replication.factor/i);
  });

  test('delivers a batch again after its handler threw, and logs that once', async ({
    openBus,
    eventually,
  }) => {
    const { bus, lines, follow } = openBus(brokers);
    await bus.publish(changes('one', 'two'));
    const fault = new TypeError('bad handler');

    const { seen } = follow(vi.fn().mockRejectedValueOnce(fault).mockRejectedValueOnce(fault));

    await eventually(() => seen).toEqual(['one', 'two']);
    expect(lines.map(({ reason, msg }) => reason ?? msg)).toEqual([
      'bad handler',
      'Handling messages from Kafka works again',
    ]);
  });

  test('stops after the running handler, leaves the group, and resumes from there', async ({
    openBus,
    eventually,
  }) => {
    const { bus, prefix, follow } = openBus(brokers);
    await bus.publish(changes('one'));
    let stopping: Promise<void> | undefined;
    const first = follow(async () => {
      stopping = first.stop();
      await bus.publish(changes('two'));
    });
    await eventually(() => stopping !== undefined).toBe(true);
    await stopping;

    expect([first.seen, first.connected()]).toEqual([['one'], false]);
    const { groups } = await withAdmin(brokers, (admin) => admin.describeGroups([`${prefix}.readers`]));
    expect(groups[0].members).toEqual([]);
    const { seen } = follow();
    await eventually(() => seen).toEqual(['two']);
  });

  test('shares partitions within a group, and gives another group everything', async ({
    openBus,
    eventually,
  }) => {
    const { bus, prefix, follow } = openBus(brokers);
    const [one, two, other] = [follow(), follow(), follow(undefined, 'others')];
    await eventually(async () => {
      const { groups } = await withAdmin(brokers, (admin) => admin.describeGroups([`${prefix}.readers`]));
      return [groups[0].state, groups[0].members.length];
    }).toEqual(['Stable', 2]);
    const keys = Array.from({ length: 30 }, (_, n) => `${n}`).sort();

    await bus.publish(keys.map((key) => ({ topic: 'changes', key, value: key })));

    await eventually(() => [...one.seen, ...two.seen].sort()).toEqual(keys);
    await eventually(() => other.seen.toSorted()).toEqual(keys);
    expect(Math.min(one.seen.length, two.seen.length)).toBeGreaterThan(0);
  });

  test('stays in the group during a handler that outlasts the session', async ({ openBus, eventually }) => {
    const { bus, follow } = openBus(brokers);
    await bus.publish(changes('slow'));
    const slow = () => new Promise((resolve) => setTimeout(resolve, 7_500));

    const { seen } = follow(vi.fn().mockImplementationOnce(slow));

    await eventually(() => seen).toEqual(['slow']);
    await bus.publish(changes('next'));
    await eventually(() => seen.at(-1)).toBe('next');
    expect(seen).toEqual(['slow', 'next']);
  });

  test('carries on after its topics are deleted', async ({ openBus, eventually }) => {
    const { bus, prefix, topic, follow } = openBus(brokers);
    const deleteTopics = () =>
      withAdmin(brokers, (admin) => admin.deleteTopics({ topics: [topic, `${prefix}.effects`] }));
    await bus.publish(changes('lost'));

    await deleteTopics();
    await eventually(() => withAdmin(brokers, (admin) => admin.listTopics())).not.toContain(topic);
    await bus.publish(changes('one', 'two'));
    const { seen } = follow();
    await eventually(() => seen).toEqual(['one', 'two']);

    await deleteTopics();
    await eventually(() => readTopic(brokers, topic)).toEqual([]);
    await bus.publish(changes('three'));
    await eventually(() => seen).toEqual(['one', 'two', 'three']);
  });
});

describe.skipIf(!available('kafka')).concurrent('the bus on a broker of its own', () => {
  let kafka: KafkaServer;
  beforeAll(async () => {
    // Topics that took this default could not be read.
    kafka = await startKafka({ secure: true, proxied: true, properties: { 'compression.type': 'zstd' } });
  });
  afterAll(() => Promise.all([kafka.crash(), kafka.proxied.proxy.close()]));

  async function expectRoundTrip({ bus, follow }, eventually) {
    const { seen } = follow();
    await bus.publish(changes('one'));
    await eventually(() => seen).toEqual(['one']);
  }

  function withSasl(mechanism, password) {
    const { saslBrokers, cert, username } = kafka.secure;
    return [
      saslBrokers,
      { tls: { ca: cert }, sasl: { mechanism, username, password: new Secret(password) } },
      'debug',
    ];
  }

  test('presents a client certificate', async ({ openBus, eventually }) => {
    const { tlsBrokers, cert, key } = kafka.secure;
    await expectRoundTrip(openBus(tlsBrokers, { tls: { ca: cert, cert, key: new Secret(key) } }), eventually);
  });

  test('refuses a broker whose certificate it does not trust', async ({ openBus }) => {
    const { bus } = openBus(kafka.secure.saslBrokers, { tls: {} });
    await expect(bus.publish(changes('one'))).rejects.toThrow(/self.signed certificate/);
  });

  test.for(['plain', 'scram-sha-256', 'scram-sha-512'])(
    'logs in with %s',
    async (mechanism, { openBus, eventually }) => {
      await expectRoundTrip(openBus(...withSasl(mechanism, kafka.secure.password)), eventually);
    },
  );

  test.for(['plain', 'scram-sha-512'])(
    'reports a wrong %s password without quoting it',
    async (mechanism, { openBus, eventually }) => {
      const { bus, lines, follow } = openBus(...withSasl(mechanism, 'wrong-horse'));
      const consumer = follow();

      await expect(bus.publish(changes('one'))).rejects.toThrow(/SASL .* authentication failed/);

      await eventually(() => lines.find(({ msg }) => msg === 'Consuming from Kafka failed')?.reason).toMatch(
        /SASL .* authentication failed/,
      );
      expect(consumer.connected()).toBe(false);
      expect(JSON.stringify(lines)).not.toContain('wrong-horse');
    },
  );

  const outages = {
    'a cut network': [() => kafka.proxied.proxy.cut(), () => kafka.proxied.proxy.heal()],
    'a frozen broker': [() => kafka.proxied.proxy.freeze(), () => kafka.proxied.proxy.heal()],
    'a broker crash': [() => kafka.crash(), () => kafka.start()],
  };

  test.for(Object.keys(outages))(
    'waits out %s, and can stop during it',
    { timeout: 120_000, concurrent: false },
    async (name, { openBus, eventually }) => {
      const [begin, end] = outages[name];
      const { bus, follow } = openBus(kafka.proxied.brokers);
      const [consumer, leaver] = [follow(), follow(undefined, 'leavers')];
      await bus.publish(changes('before'));
      await eventually(() => [consumer.seen, leaver.seen]).toEqual([['before'], ['before']]);

      await begin();
      await Promise.all([leaver.stop(), follow(undefined, 'quitters').stop()]);
      const latecomer = follow(undefined, 'latecomers');
      await expect(bus.publish(changes('after'))).rejects.toThrow('Cannot publish to Kafka');
      await eventually(consumer.connected).toBe(false);
      await end();

      await vi.waitFor(() => bus.publish(changes('after')), { timeout: 45_000 });
      for (const { seen, connected } of [consumer, latecomer]) {
        await eventually(() => [[...new Set(seen)], connected()]).toEqual([['before', 'after'], true]);
      }
    },
  );
});

test.skipIf(!available('kafka'))(
  'the bus sets no negative timeout and no quick interval, which would spin while idle',
  async ({ openBus, onTestFinished }) => {
    const { bus } = openBus(await sharedBrokers());
    const [timeouts, intervals] = [vi.spyOn(globalThis, 'setTimeout'), vi.spyOn(globalThis, 'setInterval')];
    onTestFinished(() => vi.restoreAllMocks());

    await bus.publish(changes('one'));

    expect(Math.min(...timeouts.mock.calls.map(([, delayMs]) => delayMs))).toBeGreaterThanOrEqual(0);
    expect(new Set(intervals.mock.calls.map(([, delayMs]) => delayMs))).toEqual(new Set([2000]));
  },
);
