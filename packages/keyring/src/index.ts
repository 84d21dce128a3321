export { seal, unseal } from './cipher.ts';
export * from './keyring.ts';
export * from './values.ts';
export * from './webhook-secrets.ts';
export type { MasterKeySource } from './wrapped-keys.ts';
