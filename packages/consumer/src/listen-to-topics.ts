import type { BusSettings } from '@outfall/bus';
import { Secret } from '@outfall/domain';
import type { KafkaOptions } from './options.ts';

/** Answers with the function that stops it. A consumer that only uses HTTP loads none of this. */
export async function listenToTopics(
  kafka: KafkaOptions,
  onOutage: (error: Error) => void,
  receive: (values: readonly (Buffer | null)[]) => void,
): Promise<() => Promise<void>> {
  const [{ connectBus }, { pino }] = await Promise.all([import('@outfall/bus'), import('pino')]);
  const write = (line: string): void => {
    const { msg, reason } = JSON.parse(line);
    onOutage(new Error(reason ? `${msg} (${reason}).` : msg));
  };
  const logger = pino({ level: 'warn' }, { write });
  const bus = connectBus(settingsOf(kafka), logger);
  for (const topic of ['changes', 'effects'] as const) {
    // The prefix keeps it out of the groups of Outfall's own services, whose partitions it would take.
    bus.consume({
      group: `consumer.${kafka.group}.${topic}`,
      topic,
      handle: async (values) => receive(values),
    });
  }
  return () => bus.close();
}

/** With no partitions, so it creates no topic. How a topic is laid out is the server's to say. */
function settingsOf({ brokers, prefix = 'outfall', tls, sasl }: KafkaOptions): BusSettings {
  return {
    brokers,
    prefix,
    tls: tls && { ...tls, key: tls.key === undefined ? undefined : new Secret(tls.key) },
    sasl: sasl && { ...sasl, password: new Secret(sasl.password) },
  };
}
