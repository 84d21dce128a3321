// Emmett at its quickest: a bare append, with no aggregate read and no expected version.
import { getPostgreSQLEventStore } from '@event-driven-io/emmett-postgresql';
import { DATABASE_URL, serveSaves } from './save-server.ts';

const store = getPostgreSQLEventStore(DATABASE_URL);
await store.schema.migrate();

await serveSaves(async (stream, set) => {
  const { lastEventGlobalPosition } = await store.appendToStream(stream, [
    { type: 'SecretsChanged', data: { set } },
  ]);
  return Number(lastEventGlobalPosition);
});
