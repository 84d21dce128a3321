import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { kafkaJars } from './installed.ts';
import type { KafkaCredentials } from './kafka-config.ts';
import { type Restartable, serverProcess } from './server-process.ts';

const IMAGE = 'apache/kafka:4.4.0';
const CLUSTER_ID = 'b3V0ZmFsbC10ZXN0LWtpdA';
// The quick compiler alone starts much sooner, and leaves the cores to the tests.
const JAVA =
  'java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dorg.slf4j.simpleLogger.defaultLogLevel=warn';

export interface KafkaNode {
  readonly folder: string;
  readonly properties: string;
  readonly ports: readonly number[];
  readonly credentials?: KafkaCredentials;
  ready(): Promise<boolean>;
}

export async function nodeOnThisMachine({
  folder,
  properties,
  credentials,
  ready,
}: KafkaNode): Promise<Restartable> {
  const jars = kafkaJars();
  if (!jars) throw new Error('No Kafka was found. Start Docker, or run .ci/install-kafka.');

  await writeFile(join(folder, 'server.properties'), properties);
  return serverProcess({
    command: ['sh', '-c', startScript(credentials)],
    options: { cwd: folder, env: { ...process.env, CLASSPATH: join(jars, '*') } },
    signals: { stop: 'SIGTERM', crash: 'SIGKILL' },
    ready,
  });
}

/** Takes only Java and the jars from the image, so both ways run the same script on the same settings. */
export async function nodeInContainer({
  properties,
  ports,
  credentials,
  ready,
}: KafkaNode): Promise<Restartable> {
  const { GenericContainer } = await import('testcontainers');
  const { serverContainer } = await import('./server-container.ts');
  const container = await new GenericContainer(IMAGE)
    .withWorkingDir('/tmp')
    .withCopyContentToContainer([{ content: properties, target: '/tmp/server.properties', mode: 0o644 }])
    .withEnvironment({ CLASSPATH: '/opt/kafka/libs/*' })
    .withEntrypoint(['sh', '-c'])
    .withCommand([startScript(credentials)])
    .withExposedPorts(...ports.map((port) => ({ container: port, host: port })))
    .start();
  return serverContainer(container, ready);
}

function startScript(credentials: KafkaCredentials | undefined): string {
  const users = credentials
    ? ['SCRAM-SHA-256', 'SCRAM-SHA-512'].map(
        (mechanism) =>
          `--add-scram '${mechanism}=[name=${credentials.username},password=${credentials.password}]'`,
      )
    : [];
  const format = [JAVA, 'kafka.tools.StorageTool format -c server.properties -t', CLUSTER_ID, ...users].join(
    ' ',
  );
  return `{ [ -d data ] || ${format}; } && exec ${JAVA} kafka.Kafka server.properties`;
}
