// What the CLI and the console say alike. Nothing reachable from here imports from Node.

export * from './changes.ts';
export * from './duration.ts';
export * from './effects.ts';
export * from './events.ts';
export * from './lists.ts';
export * from './printable.ts';
export { type Save, shownSetting } from './saves.ts';
export * from './severity.ts';
export * from './shell.ts';
export * from './span-tree.ts';
