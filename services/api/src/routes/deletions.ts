import { type Deletion, deletionSchema, dryRunQuery, reasonBody } from '@outfall/contract';
import {
  databaseScopes,
  deleteOrganization,
  deleteWorkload,
  evolve,
  findScope,
  formatUri,
  impactsOf,
  type OrganizationAddress,
  refOf,
  type State,
  webhooksWithin,
} from '@outfall/domain';
import type { Decision } from '../commands/command.ts';
import { route } from '../http/route.ts';

export const deletionRoutes = [
  route({
    operation: 'delete',
    summary: 'Delete it, with its values, tokens, revisions and stored telemetry. Its history stays',
    method: 'DELETE',
    on: ['organization', 'database', 'service'],
    path: '',
    role: 'admin',
    query: dryRunQuery,
    body: reasonBody,
    answer: deletionSchema,
    async handle(call) {
      const decide = (state: State, version: number): ReturnType<typeof deletion> =>
        deletion(state, call.address, version);
      if (call.query.dryRun) return call.rehearse(decide);
      return call.submit(decide).finally(() => call.api.authenticator.forget());
    },
  }),
];

function deletion(
  state: State,
  address: OrganizationAddress,
  version: number,
): Decision<Pick<Deletion, 'workloads' | 'keys' | 'tokens'>> {
  const { organization, database } = findScope(state, address);
  const change = database
    ? deleteWorkload(state, { ...address, database: database.name })
    : deleteOrganization(state, address);
  const whole = database ? [database] : [organization, ...databaseScopes(organization)];
  const scopes = address.service === undefined ? whole : [];
  const webhooks = address.service === undefined ? webhooksWithin(state, address) : [];
  return {
    change,
    erasures: [...scopes, ...webhooks].map(({ id }) => ({ scopeId: id })),
    answer: {
      workloads: impactsOf(organization, change).map((placed) => formatUri(refOf(organization, placed))),
      keys: scopes.reduce((sum, { secrets }) => sum + secrets.size, 0),
      tokens: state.tokens.size - evolve(state, change, version).tokens.size,
    },
  };
}
