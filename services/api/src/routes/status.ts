import { statusSchema } from '@outfall/contract';
import { formatUri } from '@outfall/domain';
import { readFailures } from '@outfall/projections';
import { readNotices, readProgress } from '@outfall/subscription';
import { route } from '../http/route.ts';
import { scopeIdsOf } from '../scope-ids.ts';

const MAX_FAILURES = 100;

export const statusRoutes = [
  route({
    operation: 'status',
    summary: 'Read how far accepted commands have come',
    method: 'GET',
    on: ['caller', 'organization', 'database'],
    path: '/status',
    role: 'viewer',
    answer: statusSchema,
    async handle(call) {
      const { db } = call.api;
      const scope = await scopeIdsOf(call);
      const progress = await readProgress(db, scope);
      // Read after the progress, so that whatever counts as applied has its failure here.
      const failed = await readFailures(db, scope, MAX_FAILURES);
      return {
        ...progress,
        settled: progress.consumers.every(({ lag, tasks }) => lag + tasks === 0),
        failures: failed.map(({ workload, attempt, failure = '' }) => ({
          subject: formatUri(workload),
          position: attempt?.asOf ?? 0,
          error: failure,
        })),
        notices: call.caller.organizationId === undefined ? await readNotices(db) : [],
      };
    },
  }),
];
