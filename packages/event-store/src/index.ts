export * from './aggregates.ts';
export * from './append.ts';
export * from './chain.ts';
export * from './epochs.ts';
export * from './lock.ts';
export * from './position-at.ts';
export * from './read.ts';
