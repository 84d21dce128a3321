import { Refusal } from '../refusal.ts';
import { LAST_TIME_MS } from '../time.ts';
import type { Address } from '../uri.ts';
import type { Caller } from './caller.ts';
import { holdsRole, type Role } from './role.ts';

export interface Token {
  readonly id: string;
  readonly name: string;
  readonly role: Role;
  readonly owner: string;
  readonly expiresAt?: string;
  readonly databaseId?: string;
  readonly database?: string;
}

export interface TokenRequest {
  readonly name: string;
  readonly role: Role;
  readonly scope: Address;
  readonly owner?: string;
  readonly expiresAt?: Date;
}

export function isExpired({ expiresAt }: { readonly expiresAt?: string }, now: Date): boolean {
  return expiresAt !== undefined && Date.parse(expiresAt) <= now.getTime();
}

/** Nobody mints more than they hold: no higher role, and no longer life. `denial` checks the scope. */
export function mint(caller: Caller, id: string, request: TokenRequest, now: Date): Token {
  const { name, role, scope } = request;
  if (!holdsRole(caller.role, role)) {
    throw new Refusal('forbidden', `A token with the role ${caller.role} cannot create an ${role} token.`);
  }
  if (scope.service !== undefined) {
    throw new Refusal(
      'invalid',
      "A token's scope is the fleet, an organization or a database, not a service.",
    );
  }
  if (role === 'operator' && scope.organization !== undefined) {
    throw new Refusal(
      'invalid',
      'An operator token spans the fleet. Give it the scope pxt://, or the role admin.',
    );
  }
  if (role === 'admin' && scope.organization === undefined) {
    throw new Refusal('invalid', 'An admin token needs an organization or a database as its scope.');
  }
  if (Number(request.expiresAt) > LAST_TIME_MS)
    throw new Refusal('invalid', 'expiresAt lies beyond the year 9999.');
  const expiresAt = request.expiresAt?.toISOString() ?? caller.expiresAt;
  if (isExpired({ expiresAt }, now)) throw new Refusal('invalid', 'expiresAt lies in the past.');
  if (caller.expiresAt && expiresAt && Date.parse(expiresAt) > Date.parse(caller.expiresAt)) {
    throw new Refusal(
      'forbidden',
      `A token cannot outlive the one that creates it, which ends ${caller.expiresAt}.`,
    );
  }
  return { id, name, role, owner: request.owner ?? caller.owner ?? caller.actor, expiresAt };
}
