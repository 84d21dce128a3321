export * from './commands.ts';
export * from './destination.ts';
