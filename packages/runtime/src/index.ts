export { filesRuntime } from './files-runtime.ts';
export type * from './runtime.ts';
