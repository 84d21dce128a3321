export * from './addresses.ts';
export * from './backend.ts';
export * from './check.ts';
export { backendOfKey, canonicalKey, isBackendKey, steersRequests } from './keys.ts';
export * from './providers.ts';
export { credentialKeys, resolveBackends } from './resolve.ts';
export * from './values.ts';
