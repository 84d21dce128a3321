// Emmett at its quickest: a bare append, with no aggregate read and no expected version.
import { isExpectedVersionConflictError } from '@event-driven-io/emmett';
import { getPostgreSQLEventStore } from '@event-driven-io/emmett-postgresql';
import { DATABASE_URL, serveSaves } from './save-server.ts';

const store = getPostgreSQLEventStore(DATABASE_URL);
await store.schema.migrate();

await serveSaves(async function append(stream, set): Promise<number> {
  try {
    const appended = await store.appendToStream(stream, [{ type: 'SecretsChanged', data: { set } }]);
    return Number(appended.lastEventGlobalPosition);
  } catch (error) {
    // Two appends to one stream collide even so, and the loser has to try again.
    if (isExpectedVersionConflictError(error)) return append(stream, set);
    throw error;
  }
});
