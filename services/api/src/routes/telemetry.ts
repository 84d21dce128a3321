import { logRecordSchema, spanSchema, type TelemetryQuery } from '@outfall/builtin-backend';
import { pageOf, type TelemetryPage, telemetryQuery, telemetryWindow } from '@outfall/contract';
import {
  DAY_MS,
  findWorkload,
  RETENTION_DAYS,
  refOf,
  type WorkloadAddress,
  type WorkloadRef,
} from '@outfall/domain';
import type { z } from 'zod';
import type { Call } from '../http/call.ts';
import { route, WORKLOADS } from '../http/route.ts';

const reading = {
  method: 'GET',
  on: WORKLOADS,
  role: 'viewer',
  work: 'telemetry',
  query: telemetryQuery,
} as const;

export const telemetryRoutes = [
  route({
    ...reading,
    operation: 'spans',
    summary: 'Read the newest spans that the built-in backend kept, oldest first',
    path: '/spans',
    answer: pageOf(spanSchema).extend(telemetryWindow),
    handle: (call) => readBack(call, (workload, query) => call.api.builtin.spans(workload, query)),
  }),
  route({
    ...reading,
    operation: 'logs',
    summary: 'Read the newest log records that the built-in backend kept, oldest first',
    path: '/logs',
    answer: pageOf(logRecordSchema).extend(telemetryWindow),
    handle: (call) => readBack(call, (workload, query) => call.api.builtin.logs(workload, query)),
  }),
];

async function readBack<Item>(
  call: Call<WorkloadAddress, z.output<typeof telemetryQuery>>,
  read: (workload: WorkloadRef, query: TelemetryQuery) => Promise<Item[]>,
): Promise<TelemetryPage<Item>> {
  const organization = await call.readOrganization();
  const workload = refOf(organization, findWorkload(organization, call.address));
  const { since: askedMs, tail, trace } = call.query;
  const days = RETENTION_DAYS[organization.plan];
  const since = new Date(Date.now() - Math.min(askedMs, days * DAY_MS));
  const kept = `The ${organization.plan} plan keeps ${days === 1 ? '1 day' : `${days} days`}, so this goes back no further.`;
  return {
    items: await read(workload, { since, tail, trace }),
    next: null,
    since: since.toISOString(),
    notice: askedMs > days * DAY_MS ? kept : undefined,
  };
}
