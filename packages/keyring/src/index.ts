export { KEY_BYTES, seal, unseal } from './cipher.ts';
export * from './keyring.ts';
export * from './values.ts';
