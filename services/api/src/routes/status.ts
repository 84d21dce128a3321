import { statusSchema } from '@outfall/contract';
import { formatUri, stateOf } from '@outfall/domain';
import { readFailures, readRollouts } from '@outfall/projections';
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
      const unfinished = await readRollouts(db, scope, { unfinished: true, limit: MAX_FAILURES });
      const halted = unfinished
        .filter((rollout) => stateOf(rollout) === 'halted')
        .map(({ id, subject, queued }) => ({
          kind: 'rollout' as const,
          subject,
          position: id,
          error: `Rollout ${id} is halted by a failure, and leaves ${queued} waiting.`,
        }));
      return {
        ...progress,
        settled: progress.consumers.every(({ lag, tasks }) => lag + tasks === 0),
        failures: [
          ...failed.map(({ workload, attempt, failure = '' }) => ({
            kind: 'workload' as const,
            subject: formatUri(workload),
            position: attempt?.asOf ?? 0,
            error: failure,
          })),
          ...halted,
        ],
        notices: call.caller.organizationId === undefined ? await readNotices(db) : [],
      };
    },
  }),
];
