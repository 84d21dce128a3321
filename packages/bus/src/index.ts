export type { Bus, BusSettings, ConsumeOptions, Consumer, Message, SaslMechanism, Topic } from './bus.ts';
export { connectBus } from './connect-bus.ts';
export { readTopic } from './read-topic.ts';
