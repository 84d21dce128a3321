import { type Caller, covers, unauthenticated } from '../access/caller.ts';
import type { Token } from '../access/token.ts';
import type { Change } from '../events/changes.ts';
import { Refusal } from '../refusal.ts';
import { type Address, formatUri } from '../uri.ts';
import { findScope, type State } from './state.ts';

export function scopeOfToken({ organization }: State, token: Token): Address {
  return { organization: organization?.name, database: token.database };
}

export function callerOf(state: State, token: Token): Caller {
  return {
    actor: `token:${token.name}`,
    role: token.role,
    scope: scopeOfToken(state, token),
    organizationId: state.organization?.id,
    databaseId: token.databaseId,
    tokenId: token.id,
    owner: token.owner,
    expiresAt: token.expiresAt,
  };
}

/** Callers are cached for a moment. Without this, a deleted database's token could reach its namesake. */
export function confirmCaller(state: State, { organizationId, tokenId }: Caller): void {
  if (organizationId !== undefined && tokenId !== undefined && !state.tokens.has(tokenId)) {
    throw unauthenticated();
  }
}

export function createToken(state: State, scope: Address, token: Token): Change {
  const database = scope.organization === undefined ? undefined : findScope(state, scope).database;
  return {
    type: 'outfall.token.created.v1',
    subject: formatUri(scope),
    data: { token, databaseId: database?.id, database: database?.name },
  };
}

export function revokeToken(state: State, caller: Caller, id: string): Change {
  const token = state.tokens.get(id);
  if (!token || !covers(caller.scope, scopeOfToken(state, token))) throw unknownToken();
  const { name, databaseId, database } = token;
  return {
    type: 'outfall.token.revoked.v1',
    subject: formatUri(scopeOfToken(state, token)),
    data: { token: { id, name }, databaseId, database },
  };
}

export function unknownToken(): Refusal {
  return new Refusal('not_found', 'No token has that id, or this token cannot see it.');
}

/** Filed under the caller's own scope, since the target may not exist. */
export function recordDenial(caller: Caller, operation: string, target: Address): Change {
  return {
    type: 'outfall.access.denied.v1',
    subject: formatUri(caller.scope),
    data: {
      operation,
      target: formatUri(target),
      databaseId: caller.databaseId,
      database: caller.scope.database,
    },
  };
}
