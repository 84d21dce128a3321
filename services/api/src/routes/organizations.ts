import {
  acceptedSchema,
  createdSchema,
  createOrganizationBody,
  type OrganizationView,
  organizationSchema,
  pageOf,
  pageQuery,
  planBody,
} from '@outfall/contract';
import {
  type Caller,
  changePlan,
  commandStream,
  createOrganization,
  formatUri,
  type Organization,
  readName,
} from '@outfall/domain';
import { readLastHashes } from '@outfall/event-store';
import { pageBy } from '../http/paging.ts';
import { route } from '../http/route.ts';

export const organizationRoutes = [
  route({
    operation: 'organization.create',
    summary: 'Create an organization',
    method: 'POST',
    on: ['fleet'],
    path: '/orgs',
    role: 'operator',
    body: createOrganizationBody,
    status: 201,
    answer: createdSchema,
    async handle(call) {
      const name = readName('organization', call.body.name);
      const id = await call.api.directory.claim(name);
      await call.api.keyring.createDataKey(id);
      return call.submitTo(commandStream(id), (state) => ({
        change: createOrganization(state, id, { ...call.body, name }),
        answer: { name, uri: formatUri({ organization: name }) },
      }));
    },
  }),

  route({
    operation: 'organization.list',
    summary: 'List the organizations that the token can see',
    method: 'GET',
    on: ['caller'],
    path: '/orgs',
    role: 'viewer',
    query: pageQuery,
    answer: pageOf(organizationSchema),
    async handle(call) {
      const { api, caller, query } = call;
      if (caller.organizationId !== undefined) {
        const own = await call.readOrganization();
        return pageBy([viewOf(own, caller)], ({ name }) => name, query);
      }
      const found: OrganizationView[] = [];
      for (
        let after: string | undefined = query.cursor ?? '';
        after !== undefined && found.length <= query.limit;
      ) {
        const claims = await api.directory.page(after, query.limit + 1);
        const streams = claims.map(({ organization_id }) => commandStream(organization_id));
        const hashes = await readLastHashes(api.db, streams);
        for (const stream of streams) {
          const cached = api.aggregates.cached(stream);
          const current = cached && cached.head.hash === hashes.get(stream);
          const { organization } = (current ? cached : await api.aggregates.load(api.db, stream)).state;
          if (organization) found.push(viewOf(organization, caller));
        }
        after = claims[query.limit]?.name;
      }
      return pageBy(found, ({ name }) => name, query);
    },
  }),

  route({
    operation: 'organization.get',
    summary: 'Read an organization',
    method: 'GET',
    on: ['organization'],
    path: '',
    role: 'viewer',
    answer: organizationSchema,
    handle: async (call) => viewOf(await call.readOrganization(), call.caller),
  }),

  route({
    operation: 'organization.setPlan',
    summary: "Set an organization's plan, and with it how long its telemetry is kept",
    method: 'PUT',
    on: ['organization'],
    path: '/plan',
    role: 'operator',
    body: planBody,
    answer: acceptedSchema,
    handle: (call) => call.record((state) => changePlan(state, call.address, call.body.plan)),
  }),
];

/** A database's token counts only its own database. */
function viewOf(
  { name, plan, namespace, databases }: Organization,
  { databaseId }: Caller,
): OrganizationView {
  const uri = formatUri({ organization: name });
  return { name, uri, plan, namespace, databases: databaseId === undefined ? databases.size : 1 };
}
