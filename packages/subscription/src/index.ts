export type { StreamRun } from './checkpoints.ts';
export * from './commit-effects.ts';
export * from './mark-for-effects.ts';
export * from './notices.ts';
export * from './progress.ts';
export { eachTask, type Work } from './round.ts';
export * from './subscribe.ts';
export { type Deferral, lockPayloads, type Mark, markTasks, type Task, takePayloads } from './tasks.ts';
export * from './work.ts';
