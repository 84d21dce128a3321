export * from './aggregates.ts';
export * from './append.ts';
export * from './chain.ts';
export * from './effect-key.ts';
export * from './epochs.ts';
export * from './lock.ts';
export * from './pages.ts';
export * from './position-at.ts';
export {
  type EventQuery,
  type EventRow,
  edgeOf,
  eventJson,
  eventOf,
  readEvents,
  readHead,
  readLastHashes,
} from './read.ts';
export * from './watermark.ts';
