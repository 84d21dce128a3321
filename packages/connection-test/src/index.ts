export { OUTCOMES } from './outcome.ts';
export { testBackend } from './test-backend.ts';
