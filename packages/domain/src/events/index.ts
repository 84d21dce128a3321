export * from './changes.ts';
export * from './checkpoint.ts';
export * from './effects.ts';
export * from './event.ts';
export * from './webhook.ts';
