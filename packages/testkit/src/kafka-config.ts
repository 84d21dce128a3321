import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

export type Properties = Record<string, string | number | boolean>;

/** One self-signed certificate is the authority, the broker's own and a client's. */
export interface KafkaCredentials {
  readonly cert: string;
  readonly key: string;
  readonly username: string;
  readonly password: string;
}

export interface Listener {
  readonly name: string;
  readonly protocol: 'PLAINTEXT' | 'SSL' | 'SASL_SSL';
  readonly port: number;
  readonly advertised: string;
}

/** One KRaft node, with few threads and small buffers. Its first listener also serves the node itself. */
export function nodeProperties(
  bind: string,
  controllerPort: number,
  listeners: readonly Listener[],
): Properties {
  const all = [...listeners, { name: 'CONTROLLER', protocol: 'PLAINTEXT', port: controllerPort }];
  return {
    'node.id': 1,
    'process.roles': 'broker,controller',
    'controller.quorum.voters': `1@127.0.0.1:${controllerPort}`,
    'controller.listener.names': 'CONTROLLER',
    'inter.broker.listener.name': 'PLAIN',
    listeners: all.map(({ name, port }) => `${name}://${bind}:${port}`).join(),
    'advertised.listeners': [
      ...listeners.map(({ name, advertised }) => `${name}://${advertised}`),
      `CONTROLLER://127.0.0.1:${controllerPort}`,
    ].join(),
    'listener.security.protocol.map': all.map(({ name, protocol }) => `${name}:${protocol}`).join(),
    'log.dirs': 'data',
    'auto.create.topics.enable': false,
    'group.initial.rebalance.delay.ms': 0,
    'offsets.topic.num.partitions': 1,
    'offsets.topic.replication.factor': 1,
    'broker.heartbeat.interval.ms': 500,
    'controller.quorum.election.timeout.ms': 200,
    'log.cleaner.dedupe.buffer.size': 4_000_000,
    'num.network.threads': 1,
    'num.io.threads': 2,
    'background.threads': 2,
  };
}

/** For a listener TLS that wants a client certificate, and a listener SASL with all three mechanisms. */
export function securityProperties({ cert, key, username, password }: KafkaCredentials): Properties {
  const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  return {
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.certificate.chain': cert,
    'ssl.keystore.key': key,
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.certificates': cert,
    'listener.name.tls.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    'listener.name.sasl.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required user_${username}="${password}";`,
    'listener.name.sasl.scram-sha-256.sasl.jaas.config': scram,
    'listener.name.sasl.scram-sha-512.sasl.jaas.config': scram,
  };
}

export function propertiesFile(properties: Properties): string {
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${String(value).replaceAll('\n', '\\n')}\n`)
    .join('');
}

export async function createCredentials(folder: string): Promise<KafkaCredentials> {
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost -keyout key.pem';
  const names = ['-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  const { stdout: cert } = await promisify(execFile)('openssl', [...request.split(' '), ...names], {
    cwd: folder,
  });
  const key = await readFile(join(folder, 'key.pem'), 'utf8');
  return { cert, key, username: 'outfall', password: randomBytes(16).toString('hex') };
}
