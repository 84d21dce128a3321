import {
  createdSchema,
  databaseSchema,
  databaseSummarySchema,
  nameBody,
  pageOf,
  pageQuery,
  workloadSchema,
} from '@outfall/contract';
import {
  createDatabase,
  createService,
  findWorkload,
  formatUri,
  readName,
  workloadsIn,
} from '@outfall/domain';
import { pageBy } from '../http/paging.ts';
import { route } from '../http/route.ts';
import { newId } from '../new-id.ts';
import { viewWorkloads } from '../view-workloads.ts';

export const databaseRoutes = [
  route({
    operation: 'database.create',
    summary: 'Create a database, running',
    method: 'POST',
    on: ['organization'],
    path: '/dbs',
    role: 'admin',
    body: nameBody,
    status: 201,
    answer: createdSchema,
    handle(call) {
      const address = { ...call.address, database: readName('database', call.body.name) };
      return call.submit((state) => ({
        change: createDatabase(state, address, { databaseId: newId(), workloadId: newId() }),
        answer: { name: address.database, uri: formatUri(address) },
      }));
    },
  }),

  route({
    operation: 'database.list',
    summary: "List an organization's databases",
    method: 'GET',
    on: ['organization'],
    path: '/dbs',
    role: 'viewer',
    query: pageQuery,
    answer: pageOf(databaseSummarySchema),
    async handle(call) {
      const { databases } = await call.readOrganization();
      const { items, next } = pageBy(databases.values(), ({ name }) => name, call.query);
      return {
        items: items.map(({ name, workloads }) => ({
          name,
          uri: formatUri({ ...call.address, database: name }),
          state: workloads[0]?.state ?? 'stopped',
          services: workloads.length - 1,
        })),
        next,
      };
    },
  }),

  route({
    operation: 'database.get',
    summary: 'Read what a database and its services run',
    method: 'GET',
    on: ['database'],
    path: '',
    role: 'viewer',
    answer: databaseSchema,
    async handle(call) {
      const { address } = call;
      const organization = await call.readOrganization();
      const workloads = await viewWorkloads(
        call.api,
        organization,
        workloadsIn(organization, address.database),
      );
      return { name: address.database, uri: formatUri(address), workloads };
    },
  }),

  route({
    operation: 'service.create',
    summary: "Create a service, running, with the database's project settings",
    method: 'POST',
    on: ['database'],
    path: '/services',
    role: 'admin',
    body: nameBody,
    status: 201,
    answer: createdSchema,
    handle(call) {
      const address = { ...call.address, service: readName('service', call.body.name) };
      return call.submit((state) => ({
        change: createService(state, address, newId()),
        answer: { name: address.service, uri: formatUri(address) },
      }));
    },
  }),

  route({
    operation: 'service.list',
    summary: "List a database's services",
    method: 'GET',
    on: ['database'],
    path: '/services',
    role: 'viewer',
    query: pageQuery,
    answer: pageOf(workloadSchema),
    async handle(call) {
      const organization = await call.readOrganization();
      const services = workloadsIn(organization, call.address.database).slice(1);
      const { items, next } = pageBy(services, ({ workload }) => workload.service ?? '', call.query);
      return { items: await viewWorkloads(call.api, organization, items), next };
    },
  }),

  route({
    operation: 'service.get',
    summary: 'Read what a service runs',
    method: 'GET',
    on: ['service'],
    path: '',
    role: 'viewer',
    answer: workloadSchema,
    async handle(call) {
      const organization = await call.readOrganization();
      const [view] = await viewWorkloads(call.api, organization, [findWorkload(organization, call.address)]);
      return view as NonNullable<typeof view>;
    },
  }),
];
