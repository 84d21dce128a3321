import type { Logger } from 'pino';
import type { Bus, BusSettings, ConsumeOptions, Consumer } from './bus.ts';
import { GroupMember } from './group-member.ts';
import { Publisher } from './publisher.ts';

/** Connects on first use, so an outage never makes it throw. */
export function connectBus(settings: BusSettings, logger: Logger): Bus {
  const publisher = new Publisher(settings, logger);
  const consumers: Consumer[] = [];

  return {
    publish: (messages) => publisher.publish(messages),
    consume(options: ConsumeOptions): Consumer {
      const member = new GroupMember(
        settings,
        options,
        logger.child({ group: options.group, topic: options.topic }),
      );
      consumers.push(member);
      return { connected: () => member.connected(), stop: () => member.stop() };
    },
    async close(): Promise<void> {
      // Handlers may still publish.
      await Promise.all(consumers.map((consumer) => consumer.stop()));
      await publisher.close();
    },
  };
}
