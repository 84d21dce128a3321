export type { Bus, BusSettings, ConsumeOptions, Consumer, Message, Topic } from './bus.ts';
export { connectBus } from './connect-bus.ts';
