import { commandStream, notFound } from '@outfall/domain';
import { type HistoryScope, readHistory } from '@outfall/projections';
import type { Call } from '../http/call.ts';
import { scopeIdsOf } from '../scope-ids.ts';

/** History outlives its scope: a name that is no longer in use leads to the last that had it. */
export async function historyScopeOf(call: Call): Promise<HistoryScope> {
  const { api, address, caller } = call;
  if (address.organization === undefined || caller.databaseId !== undefined) return scopeIdsOf(call);

  const organizationId = caller.organizationId ?? (await api.directory.lookUp(address.organization));
  const aggregate = organizationId && (await api.aggregates.load(api.db, commandStream(organizationId)));
  if (!aggregate || aggregate.head.version === 0) throw notFound(address);
  if (address.database === undefined) return { organizationId };
  const living = aggregate.state.organization?.databases.get(address.database);
  if (living) return { organizationId, databaseId: living.id };

  const type = ['outfall.database.created.v1', 'outfall.database.deleted.v1'];
  const { events } = await readHistory(
    api.db,
    { organizationId },
    { type, database: address.database, limit: 1 },
  );
  const [last] = events;
  if (!last || !('databaseId' in last.data)) throw notFound(address);
  // If it was never deleted on its own, it went with its organization.
  const deletedAt = last.type === 'outfall.database.deleted.v1' ? last.position : undefined;
  return { organizationId, databaseId: last.data.databaseId, deletedAt };
}
