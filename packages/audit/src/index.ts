export * from './export.ts';
export * from './formats.ts';
export * from './verifier.ts';
export * from './verify-log.ts';
