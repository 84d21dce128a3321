import {
  databaseScopes,
  evolve,
  findOrganization,
  findScope,
  type OrganizationAddress,
  presumeDatabase,
  type Scope,
  type State,
  settleReservations,
} from '@outfall/domain';
import { z } from 'zod';
import type { Call } from '../http/call.ts';
import { newId } from '../new-id.ts';
import { editOf, type Keys } from '../save.ts';
import { inScope, operation } from './operation.ts';
import { RouteCall } from './route-call.ts';

// A write names its organization, so that the token can never decide which scope it lands in.
const keyed = inScope.extend({
  org: z.string(),
  key: z.string().refine((key) => key !== '__proto__', 'cannot be __proto__'),
});

export const secretOperations = {
  set_secret: operation(keyed.extend({ value: z.string() }), async (call, address, { key, value }) => ({
    key,
    revision: await saveManually(call, address, { set: { [key]: value } }),
  })),

  delete_secret: operation(keyed, async (call, address, { key }) => ({
    key,
    revision: await saveManually(call, address, { unset: [key] }),
  })),

  list_all_secrets: operation(inScope, async (from, address) => {
    const call = await RouteCall.enter(from, 'secrets.list', address);
    const { state } = await call.read();
    const organization = findOrganization(state, address);
    const { database } = findScope(presumeDatabase(state, address, newId()), address);
    const databases = database ? [database] : databaseScopes(organization);
    return {
      org: organization.name,
      secrets: [...keysOf(organization, null), ...databases.flatMap((scope) => keysOf(scope, scope.name))],
    };
  }),
};

/** The client sends one key a request, so no save of its may apply itself. Answers with the scope's version. */
async function saveManually(from: Call, address: OrganizationAddress, keys: Keys): Promise<number> {
  const call = await RouteCall.enter(from, 'secrets.save', address, { body: keys });
  const save = { ...editOf(call, call.body as Keys), apply: 'manual' } as const;
  const freshId = newId();
  const presumed = (state: State): State => presumeDatabase(state, address, freshId);

  const saved = await call.submit(async (state, version) => {
    const decision = await call.api.saves.decide(presumed(state), address, save, version);
    if (!decision.change) return decision;
    const freed = settleReservations(state, evolve(state, decision.change, version), address);
    return {
      ...decision,
      erasures: freed.map((scopeId) => ({ scopeId })),
      evolved: (next) => decision.evolved?.(presumed(next)),
    };
  });
  return saved.version;
}

function keysOf({ secrets }: Scope, db: string | null): object[] {
  return [...secrets.keys()].map((key) => ({ key, db }));
}
