// What the CLI and the console say alike. Nothing reachable from here imports from Node.
export * from './duration.ts';
export * from './events.ts';
export * from './lists.ts';
export * from './printable.ts';
export * from './shell.ts';
export * from './span-tree.ts';
