export { EgressError, type EgressFailure } from './egress-error.ts';
export type { EgressRequest, EgressResponse } from './exchange.ts';
export { createGuard, type Guard } from './guard.ts';
export { send } from './send.ts';
