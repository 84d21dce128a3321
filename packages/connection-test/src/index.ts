export { OUTCOMES, type Outcome, type SignalResult } from './outcome.ts';
export { testBackend } from './test-backend.ts';
