import { Refusal } from '../refusal.ts';
import type { OrganizationAddress } from './lifecycle.ts';
import { emptyDatabase, findOrganization, type State } from './state.ts';

export const MAX_RESERVATIONS = 100;

/**
 * The state as a save sees it when it may name a database that does not exist yet: with that database in place,
 * under its reserved id or else `freshId`, and without workloads. So such a save needs no rules of its own.
 */
export function presumeDatabase(state: State, address: OrganizationAddress, freshId: string): State {
  const organization = findOrganization(state, address);
  const { databases, reserved } = organization;
  const name = address.database;
  if (name === undefined || databases.has(name)) return state;
  const database = reserved.get(name) ?? emptyDatabase(freshId, name);
  return { ...state, organization: { ...organization, databases: databases.set(name, database) } };
}

/** The ids that a save sets free, whose values nothing can reach any more. Refuses one reservation too many. */
export function settleReservations(before: State, after: State, address: OrganizationAddress): string[] {
  const { reserved } = findOrganization(after, address);
  if (reserved.size > MAX_RESERVATIONS) {
    throw new Refusal(
      'limit_exceeded',
      `An organization keeps secrets for at most ${MAX_RESERVATIONS} databases that do not exist yet. Create one of them, or delete its secrets.`,
    );
  }
  const held = findOrganization(before, address).reserved.get(address.database ?? '');
  return held && !reserved.has(held.name) ? [held.id] : [];
}
