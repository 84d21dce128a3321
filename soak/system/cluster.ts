import { randomUUID } from 'node:crypto';
import { type Bus, connectBus } from '@outfall/bus';
import { readTopic, startKafka } from '@outfall/testkit/kafka';
import { type PostgresServer, startPostgres } from '@outfall/testkit/postgres';
import { type Restartable, scratchFolder } from '@outfall/testkit/server-process';
import { startTcpProxy, type TcpProxy } from '@outfall/testkit/tcp-proxy';
import { pino } from 'pino';
import { Replica } from './replica.ts';
import { type Proxied, type System, sharedSettings } from './system.ts';

const FRONT = ['api', 'relay', 'notifier'];
const BACK = ['projector', 'config-worker', 'restart-worker'];
const GROUPS = { 'front-1': FRONT, 'front-2': FRONT, 'back-1': BACK, 'back-2': BACK };
const KAFKA = { prefix: 'soak', partitions: 4 };

export interface Cluster extends System {
  readonly postgres: PostgresServer;
  /** Each replica has a way of its own to Postgres. */
  readonly toPostgres: readonly Proxied[];
  readonly kafka: Restartable;
  readonly toKafka: TcpProxy;
  /** Publishes to the topics behind Outfall's back. */
  readonly bus: Bus;
}

/** Postgres, Kafka and two replicas of every service, in four processes so that two cores can run them. */
export async function startCluster(bin: string): Promise<Cluster> {
  const [postgres, kafka, dataDir] = await Promise.all([
    startPostgres({ fsync: true }),
    startKafka({ proxied: true }),
    scratchFolder('soak'),
  ]);
  const { brokers, proxy: toKafka } = kafka.proxied as NonNullable<typeof kafka.proxied>;
  const token = randomUUID();
  const shared = {
    ...sharedSettings(dataDir, token),
    OUTFALL_KAFKA_BROKERS: brokers.join(),
    OUTFALL_KAFKA_PREFIX: KAFKA.prefix,
    OUTFALL_KAFKA_PARTITIONS: `${KAFKA.partitions}`,
  };

  const toPostgres = await Promise.all(
    Object.entries(GROUPS).map(async ([name, services]) => {
      const url = new URL(postgres.url);
      const proxy = await startTcpProxy(Number(url.port));
      url.port = `${proxy.port}`;
      const env = { ...shared, OUTFALL_DATABASE_URL: url.href };
      return { proxy, replica: await Replica.start(name, { bin, env, services }) };
    }),
  );
  const replicas = toPostgres.map(({ replica }) => replica);
  const apis = await Promise.all(
    replicas
      .filter(({ command }) => command.services === FRONT)
      .map(async (replica) => ({ replica, proxy: await startTcpProxy(replica.port) })),
  );
  const bus = connectBus({ ...KAFKA, brokers: kafka.brokers }, pino({ enabled: false }));

  return {
    token,
    dataDir,
    replicas,
    apis,
    postgres,
    toPostgres,
    kafka,
    toKafka,
    bus,
    async messages(): Promise<string[]> {
      const topics = ['changes', 'effects'].map((topic) =>
        readTopic(kafka.brokers, `${KAFKA.prefix}.${topic}`),
      );
      return (await Promise.all(topics)).flat();
    },
    async close(): Promise<void> {
      await Promise.all([bus.close(), ...replicas.map((replica) => replica.kill())]);
      const proxies = [toKafka, ...[...toPostgres, ...apis].map(({ proxy }) => proxy)];
      await Promise.all([postgres.crash(), kafka.crash(), ...proxies.map((proxy) => proxy.close())]);
    },
  };
}
