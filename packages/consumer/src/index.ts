export { type EventFilters, OutfallError } from '@outfall/client';
export type { ConsumerCheckpoint, Event } from '@outfall/domain';
export { consume } from './consume.ts';
export { fileCheckpoint } from './file-checkpoint.ts';
export type * from './options.ts';
