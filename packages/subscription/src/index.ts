export * from './commit-effects.ts';
export type { Handler, StreamRun } from './deliver.ts';
export * from './mark-for-effects.ts';
export * from './notices.ts';
export * from './progress.ts';
export * from './subscribe.ts';
export { type Deferral, deleteTasks, lockPayloads, type Mark, markTasks, type Task } from './tasks.ts';
export * from './work.ts';
