export * from './history.ts';
export * from './key-versions.ts';
export * from './layers.ts';
export * from './observations.ts';
export * from './record-effects.ts';
export * from './rollouts.ts';
export * from './workloads.ts';
