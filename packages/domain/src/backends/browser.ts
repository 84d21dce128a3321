// What the console shares with the CLI. Nothing reachable from here imports from Node.
export * from './backend.ts';
export * from './edits.ts';
export {
  backendOfKey,
  canonicalKey,
  isBackendKey,
  keysOfBackend,
  readBackendName,
  steersRequests,
} from './keys.ts';
export * from './provider-form.ts';
export * from './providers.ts';
