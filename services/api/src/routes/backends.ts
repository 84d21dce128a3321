import {
  addBackendBody,
  asOf,
  backendRemovedSchema,
  dryRunQuery,
  pageOf,
  pageQuery,
  removeBackendBody,
  savedSchema,
} from '@outfall/contract';
import {
  addBackendEdit,
  backendViewSchema,
  findOrganization,
  formatUri,
  hasOwnEndpoint,
  layersAt,
  layersOf,
  type OrganizationAddress,
  PROVIDERS,
  providerKeys,
  removeBackendEdit,
  resolveBackends,
  type State,
  viewOf,
  workloadsIn,
} from '@outfall/domain';
import { z } from 'zod';
import { pageBy } from '../http/paging.ts';
import { route, SCOPES } from '../http/route.ts';
import { layersOfCall } from '../layers-of-call.ts';
import { editOf, save } from '../save.ts';

export const backendRoutes = [
  route({
    operation: 'backends.list',
    summary: 'List the backends after inheritance, the built-in one included',
    method: 'GET',
    on: ['organization', 'database', 'service'],
    path: '/backends',
    role: 'viewer',
    query: pageQuery.extend(asOf),
    answer: pageOf(backendViewSchema),
    async handle(call) {
      const { layers } = await layersOfCall(call);
      return pageBy(resolveBackends(layers).map(viewOf), ({ name }) => name, call.query);
    },
  }),

  route({
    operation: 'backends.add',
    summary: "Add a provider's backend, in place of all the keys of that name",
    method: 'PUT',
    on: SCOPES,
    path: '/backends/:backend',
    role: 'admin',
    query: dryRunQuery,
    body: addBackendBody,
    answer: savedSchema,
    handle(call) {
      const { name, keys } = providerKeys({ ...call.body, name: call.param('backend') });
      return save(call, (state) => ({
        edit: editOf(call, addBackendEdit(layersAt(state, call.address), name, keys)),
        answer: {},
      }));
    },
  }),

  route({
    operation: 'backends.remove',
    summary: 'Remove a backend, or switch an inherited one off',
    method: 'DELETE',
    on: SCOPES,
    path: '/backends/:backend',
    role: 'admin',
    query: dryRunQuery,
    body: removeBackendBody,
    answer: backendRemovedSchema,
    handle(call) {
      const name = call.param('backend');
      return save(call, (state) => ({
        edit: editOf(call, removeBackendEdit(layersAt(state, call.address), name)),
        answer: { stillSending: stillSending(state, call.address, name) },
      }));
    },
  }),

  route({
    operation: 'providers',
    summary: 'List the providers, with what each needs',
    method: 'GET',
    on: ['caller'],
    path: '/providers',
    role: 'viewer',
    answer: pageOf(
      z.looseObject({ id: z.string(), label: z.string() }).describe('With its regions, fields and notes.'),
    ),
    handle: async () => ({ items: PROVIDERS.map((provider) => ({ ...provider })), next: null }),
  }),
];

function stillSending(state: State, address: OrganizationAddress, backend: string): string[] {
  const organization = findOrganization(state, address);
  const sending = workloadsIn(organization, address.database).filter(({ database, workload }) => {
    // When a database removes it, only a service's project file can keep it going.
    const own = address.database === undefined ? database : undefined;
    return hasOwnEndpoint(layersOf(organization, own, workload), backend);
  });
  return [
    ...new Set(sending.map(({ database }) => formatUri({ ...address, database: database.name }))),
  ].sort();
}
