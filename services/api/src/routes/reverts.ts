import { dryRunQuery, restoreBody, revertBody, type Saved, savedSchema } from '@outfall/contract';
import {
  type Entry,
  findScope,
  formatUri,
  type Origin,
  Refusal,
  readEdit,
  type Scope,
  type State,
  type Undoing,
  undoAll,
  undoSave,
} from '@outfall/domain';
import { readValueFacts, readValues, type ValueRef, valueId } from '@outfall/keyring';
import { readHistory, readLayersAsOf } from '@outfall/projections';
import { route, SCOPES } from '../http/route.ts';
import { type SaveCall, save } from '../save.ts';
import { scopeIdsOf } from '../scope-ids.ts';

const saving = {
  method: 'POST',
  on: SCOPES,
  role: 'admin',
  query: dryRunQuery,
  answer: savedSchema,
} as const;

export const revertRoutes = [
  route({
    ...saving,
    operation: 'revert',
    summary: 'Take one save back, as a new save',
    path: '/revert',
    body: revertBody,
    async handle(call) {
      const { position } = call.body;
      const uri = formatUri(call.address);
      const scope = await scopeIdsOf(call);
      const [event] = (await readHistory(call.api.db, scope, { positions: [position], limit: 1 })).events;
      if (!event)
        throw new Refusal('not_found', `The history of ${uri} has no event at position ${position}.`);
      if (event.type !== 'outfall.secrets.changed.v1') {
        throw new Refusal(
          'invalid',
          `Event ${position} is ${event.type}. Only a save of secrets can be reverted.`,
        );
      }
      if (event.data.databaseId !== scope.databaseId) {
        throw new Refusal('invalid', `Event ${position} is a save to ${event.subject}. Revert it there.`);
      }
      const stands = await comparedWith(call, event.streamversion, event.data.set);
      return goBack(
        call,
        position - 1,
        () => ({ reverts: position }),
        (now, then) => undoSave(now, event.data, stands, then),
      );
    },
  }),

  route({
    ...saving,
    operation: 'restore',
    summary: "Bring the scope's own secrets back to a position or a time, as a new save",
    path: '/restore',
    body: restoreBody,
    handle: (call) => goBack(call, call.body.to, (restores) => ({ restores }), undoAll),
  }),
];

/** By value and not by version, or a save could never be reverted after the one that followed it was. */
async function comparedWith(
  call: SaveCall,
  version: number,
  set: readonly { key: string }[],
): Promise<(key: string, entry: Entry) => boolean> {
  const { organization, database: scope = organization } = findScope((await call.read()).state, call.address);
  const refOf = (key: string, at = version): ValueRef => ({ scopeId: scope.id, key, version: at });
  const facts = await readValueFacts(
    call.api.db,
    set.flatMap(({ key }) => [refOf(key), refOf(key, scope.secrets.get(key)?.version)]),
  );
  return (key, entry) => {
    const [saved, present] = [refOf(key), refOf(key, entry.version)].map(
      (ref) => facts.get(valueId(ref))?.digest,
    );
    return saved !== undefined && saved === present;
  };
}

/** The old values are saved as if the caller had typed them, so today's limits and access rules hold. */
async function goBack(
  call: SaveCall,
  point: number | Date,
  originAt: (position: number) => Origin,
  undo: (scope: Scope, then: ReadonlyMap<string, Entry>) => Undoing,
): Promise<Saved> {
  const { api, address } = call;
  const scopeIn = (state: State): Scope => {
    const { organization, database } = findScope(state, address);
    return database ?? organization;
  };
  const { state } = await call.read();
  const layers = await readLayersAsOf(api.db, state, address, point);
  const then = layers.database ?? layers.organization;
  const scopeId = scopeIn(state).id;
  const organizationId = findScope(state, address).organization.id;
  const values = await readValues(
    api.db,
    api.keyring,
    [...then].map(([key, { version }]) => ({ organizationId, scopeId, key, version })),
  );

  return save(call, (now) => {
    if (scopeIn(now).id !== scopeId)
      throw new Refusal('conflict', `${formatUri(address)} was deleted just now.`);
    const { set, unset } = undo(scopeIn(now), then);
    const restored = set.map(([key, { version }]) => {
      const value = values.get(valueId({ scopeId, key, version }));
      if (!value) throw new Refusal('conflict', `The value that ${key} had then has been erased.`);
      return [key, value] as const;
    });
    const edit = readEdit(restored, unset, call.author);
    // Going back neither approves an endpoint that a database's token chose, nor makes a credential that token's own.
    const marked = edit.set.map((one) => {
      const { confined, savedFor } = then.get(one.key) ?? {};
      return { ...one, confined: one.confined ?? confined, savedFor };
    });
    return { edit: { ...edit, set: marked, origin: originAt(layers.position) }, answer: {} };
  });
}
