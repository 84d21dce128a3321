export { anyOf } from './any-of.ts';
export { openEmbedded } from './embedded.ts';
export { isDiskFull, isOutage, Outage } from './outage.ts';
export type { Postgres } from './postgres.ts';
export { type ConnectionCheck, connectServer } from './server.ts';
export { THEN_COMMIT } from './transactions.ts';
