export * from './changes.ts';
export * from './effects.ts';
export * from './event.ts';
