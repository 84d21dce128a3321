import { randomUUID } from 'node:crypto';
import { type Admin, Kafka, type KafkaMessage, logLevel } from 'kafkajs';
import { freePort } from './free-port.ts';
import { dockerAnswers } from './installed.ts';
import {
  createCredentials,
  type KafkaCredentials,
  type Listener,
  nodeProperties,
  type Properties,
  propertiesFile,
  securityProperties,
} from './kafka-config.ts';
import { nodeInContainer, nodeOnThisMachine } from './kafka-node.ts';
import { type Restartable, scratchFolder } from './server-process.ts';
import { sharedAddress } from './shared-servers.ts';
import { startTcpProxy, type TcpProxy } from './tcp-proxy.ts';

export interface KafkaServer extends Restartable {
  readonly brokers: string[];
  /** With `secure`: addresses that want a client certificate, and ones that want SASL over TLS. */
  readonly secure?: KafkaCredentials & { readonly tlsBrokers: string[]; readonly saslBrokers: string[] };
  /** With `proxied`: addresses whose clients stay behind the proxy, which the caller closes. */
  readonly proxied?: { readonly brokers: string[]; readonly proxy: TcpProxy };
}

/** The broker that the whole run shares. Each test keeps to a prefix of its own. */
export async function sharedBrokers(): Promise<string[]> {
  return [await sharedAddress('kafka')];
}

/** A broker of the caller's own. It ends with this process at the latest, and its data is then removed. */
export async function startKafka({
  secure = false,
  proxied = false,
  properties = {} as Properties,
} = {}): Promise<KafkaServer> {
  const folder = await scratchFolder('kafka');
  const credentials = secure ? await createCredentials(folder) : undefined;
  const listeners: Listener[] = [];
  const listen = (name: string, protocol: Listener['protocol'], port: number, seenAt = port): string[] => {
    listeners.push({ name, protocol, port, advertised: `127.0.0.1:${seenAt}` });
    return [`127.0.0.1:${seenAt}`];
  };

  const hiddenPort = await freePort();
  const proxy = proxied ? await startTcpProxy(hiddenPort) : undefined;
  const addresses = {
    brokers: listen('PLAIN', 'PLAINTEXT', await freePort()),
    proxied: proxy && { proxy, brokers: listen('PROXIED', 'PLAINTEXT', hiddenPort, proxy.port) },
    secure: credentials && {
      ...credentials,
      tlsBrokers: listen('TLS', 'SSL', await freePort()),
      saslBrokers: listen('SASL', 'SASL_SSL', await freePort()),
    },
  };

  const inContainer = dockerAnswers();
  const server = await (inContainer ? nodeInContainer : nodeOnThisMachine)({
    folder,
    credentials,
    ports: listeners.map(({ port }) => port),
    properties: propertiesFile({
      ...nodeProperties(inContainer ? '0.0.0.0' : '127.0.0.1', await freePort(), listeners),
      ...(credentials && securityProperties(credentials)),
      ...properties,
    }),
    ready: () => answers(addresses.brokers),
  });
  await server.start();
  return { ...addresses, ...server };
}

/** Every value that a topic holds now, in order within each partition. */
export async function readTopic(brokers: string[], topic: string): Promise<string[]> {
  return (await readMessages(brokers, topic)).map(({ value }) => String(value));
}

export async function readMessages(brokers: string[], topic: string): Promise<KafkaMessage[]> {
  const offsets = await withAdmin(brokers, (admin) => admin.fetchTopicOffsets(topic));
  const count = offsets.reduce((sum, { low, high }) => sum + Number(high) - Number(low), 0);
  if (count === 0) return [];

  const messages: KafkaMessage[] = [];
  const ends = new Map(offsets.map(({ partition, high }) => [partition, Number(high)]));
  const consumer = client(brokers, 8).consumer({ groupId: randomUUID(), maxWaitTimeInMs: 50 });
  try {
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
    await new Promise<void>((resolve, reject) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      const reading = consumer.run({
        async eachMessage({ partition, message }): Promise<void> {
          if (Number(message.offset) < (ends.get(partition) ?? 0)) messages.push(message);
          if (messages.length === count) resolve();
        },
      });
      reading.catch(reject);
    });
    return messages;
  } finally {
    await consumer.disconnect();
  }
}

/** For what an operator does behind the product's back, such as deleting a topic. */
export async function withAdmin<Result>(
  brokers: string[],
  work: (admin: Admin) => Promise<Result>,
): Promise<Result> {
  const admin = client(brokers, 1).admin();
  try {
    await admin.connect();
    return await work(admin);
  } finally {
    await admin.disconnect();
  }
}

/** Groups are the last thing that a broker serves, and kafkajs gives up on a join that comes too early. */
function answers(brokers: string[]): Promise<boolean> {
  return withAdmin(brokers, (admin) => admin.describeGroups(['any'])).then(
    () => true,
    () => false,
  );
}

function client(brokers: string[], retries: number): Kafka {
  return new Kafka({
    brokers,
    logLevel: logLevel.NOTHING,
    connectionTimeout: 10_000,
    retry: { retries, initialRetryTime: 100, maxRetryTime: 1_000, multiplier: 2 },
  });
}
