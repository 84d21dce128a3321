export * from './backends.ts';
export * from './fleet.ts';
export * from './history.ts';
export * from './secrets.ts';
export * from './shapes.ts';
export * from './status.ts';
export * from './telemetry.ts';
export * from './tokens.ts';
