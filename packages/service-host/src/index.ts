export * from './database.ts';
export { Environment, SettingError } from './environment.ts';
export * from './generated-secrets.ts';
export * from './host.ts';
export * from './logger.ts';
export * from './loop.ts';
export * from './metrics.ts';
export * from './probes.ts';
export * from './settings.ts';
