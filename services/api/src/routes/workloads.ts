import { acceptedSchema, asOf, projectBody, reasonBody } from '@outfall/contract';
import {
  findOrganization,
  findWorkload,
  readProjectEdit,
  refOf,
  requestRestart,
  STANDARD_PORTS,
  startWorkload,
  stopWorkload,
  updateProject,
} from '@outfall/domain';
import { readStatuses } from '@outfall/projections';
import { z } from 'zod';
import { route, WORKLOADS } from '../http/route.ts';
import { layersOfCall } from '../layers-of-call.ts';

const VERBS = [
  ['start', startWorkload, 'Start it on the newest revision. A database also restarts its pending services'],
  ['stop', stopWorkload, "Stop it. A database's services keep running"],
  ['restart', requestRestart, 'Restart its pods on the newest revision'],
] as const;

export const workloadRoutes = [
  ...VERBS.map(([verb, decide, summary]) =>
    route({
      operation: verb,
      summary,
      method: 'POST',
      on: WORKLOADS,
      path: `/${verb}`,
      role: 'admin',
      body: reasonBody,
      answer: acceptedSchema,
      handle: (call) => call.record((state) => decide(state, call.address)),
    }),
  ),

  route({
    operation: 'update',
    summary: "Apply the project file's endpoint and protocol. What is left out is cleared",
    method: 'PUT',
    on: WORKLOADS,
    path: '/project',
    role: 'admin',
    body: projectBody,
    answer: acceptedSchema,
    handle(call) {
      const { endpoint, protocol } = call.body;
      const project = readProjectEdit({ endpoint, protocol }, call.author);
      return call.record((state) => updateProject(state, call.address, project));
    },
  }),

  route({
    operation: 'config',
    summary: 'Read the collector config that it would start with, credentials masked',
    method: 'GET',
    on: WORKLOADS,
    path: '/config',
    role: 'viewer',
    query: z.strictObject(asOf),
    answer: z.looseObject({}),
    async handle(call) {
      const { state, layers } = await layersOfCall(call);
      const organization = findOrganization(state, call.address);
      const placed = findWorkload(organization, call.address);
      const { id } = placed.workload;
      const ports = (await readStatuses(call.api.db, [id])).get(id)?.ports ?? STANDARD_PORTS;
      return { ...call.api.renderer.masked({ workload: refOf(organization, placed), layers, ports }) };
    },
  }),
];
