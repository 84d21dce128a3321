import { pageOf, pageQuery, workloadDeliveriesSchema } from '@outfall/contract';
import {
  BUILTIN_BACKEND,
  formatUri,
  layersOf,
  refOf,
  resolveBackends,
  SIGNALS,
  workloadsIn,
} from '@outfall/domain';
import pLimit from 'p-limit';
import { pageBy } from '../http/paging.ts';
import { route, SCOPES } from '../http/route.ts';
import { viewWorkloads } from '../view-workloads.ts';

const CONCURRENT_READS = 16;

export const deliveryRoutes = [
  route({
    operation: 'deliveries',
    summary: "Read what each workload's collectors have sent and failed to send",
    method: 'GET',
    on: SCOPES,
    path: '/deliveries',
    role: 'viewer',
    query: pageQuery,
    answer: pageOf(workloadDeliveriesSchema),
    async handle(call) {
      const organization = await call.readOrganization();
      const all = workloadsIn(organization, call.address.database);
      const page = pageBy(all, (placed) => formatUri(refOf(organization, placed)), call.query);
      const views = await viewWorkloads(call.api, organization, page.items);
      const items = await pLimit(CONCURRENT_READS).map(page.items, async (placed, index) => {
        const workload = refOf(organization, placed);
        const backends = resolveBackends(layersOf(organization, placed.database, placed.workload));
        const isKept = call.api.builtin.target(workload).kind !== 'none';
        return {
          uri: formatUri(workload),
          state: placed.workload.state,
          pending: views[index]?.pending ?? false,
          backends: backends.map(({ name, active, problem, routes }) => ({
            name,
            active,
            problem,
            signals: SIGNALS.filter((signal) => (name === BUILTIN_BACKEND ? isKept : signal in routes)),
          })),
          pods: await call.api.deliveries.deliveries(workload),
        };
      });
      return { items, next: page.next };
    },
  }),
];
