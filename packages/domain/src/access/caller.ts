import { Refusal } from '../refusal.ts';
import { type Address, formatUri, notFound } from '../uri.ts';
import { holdsRole, type Role } from './role.ts';

/** Whoever holds a valid token. */
export interface Caller {
  readonly actor: string;
  readonly role: Role;
  readonly scope: Address;
  readonly organizationId?: string;
  readonly databaseId?: string;
  readonly tokenId?: string;
  readonly owner?: string;
  readonly expiresAt?: string;
}

/** The holder of the operator token in the server's settings. */
export const OPERATOR: Caller = { actor: 'operator', role: 'operator', scope: {} };

export function covers(scope: Address, target: Address): boolean {
  return (
    (scope.organization === undefined || scope.organization === target.organization) &&
    (scope.database === undefined || scope.database === target.database)
  );
}

/** Looks only at the names asked for, never at what exists, so a refusal reveals nothing. */
export function denial(caller: Caller, needed: Role, target: Address): Refusal | undefined {
  if (!covers(caller.scope, target)) {
    return covers(target, caller.scope)
      ? new Refusal('forbidden', `This token is limited to ${formatUri(caller.scope)}.`)
      : notFound(target);
  }
  return holdsRole(caller.role, needed)
    ? undefined
    : new Refusal('forbidden', `This takes the role ${needed}, and this token has the role ${caller.role}.`);
}

export function unauthenticated(): Refusal {
  return new Refusal('unauthenticated', 'The token is unknown, expired or revoked.');
}
