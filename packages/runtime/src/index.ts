export {
  type DeliveryReader,
  type PodDeliveries,
  podDeliveriesSchema,
} from './deliveries/deliveries.ts';
export { DeliveryTally } from './deliveries/delivery-tally.ts';
export { filesRuntime } from './files-runtime.ts';
export * from './intents.ts';
export { localHoldings } from './local-holdings.ts';
export { processRuntime } from './process-runtime.ts';
export type * from './runtime.ts';
