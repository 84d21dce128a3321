import type { Address, State } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import type { Call } from './http/call.ts';

/** The one state behind a scope or, for the fleet, that of each stream which `findStreams` names. */
export async function statesWithin(
  call: Call,
  scope: Address,
  findStreams: (db: Db) => Promise<string[]>,
): Promise<State[]> {
  if (scope.organization !== undefined) return [(await call.read(scope)).state];
  const { db, aggregates } = call.api;
  const states: State[] = [];
  for (const stream of await findStreams(db)) states.push((await aggregates.load(db, stream)).state);
  return states;
}
