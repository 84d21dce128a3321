export { openEmbedded } from './embedded.ts';
export { isOutage } from './outage.ts';
export type { Postgres } from './postgres.ts';
export { connectServer, type ServerLimits } from './server.ts';
