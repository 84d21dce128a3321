import { findScope } from '@outfall/domain';
import type { ScopeIds } from '@outfall/projections';
import type { Call } from './http/call.ts';

export async function scopeIdsOf(call: Call): Promise<ScopeIds> {
  if (call.address.organization === undefined) return {};
  const { organization, database } = findScope((await call.read()).state, call.address);
  return { organizationId: organization.id, databaseId: database?.id };
}
