import { historyQuery, pageOf } from '@outfall/contract';
import { type Event, eventSchema } from '@outfall/domain';
import { readHistory } from '@outfall/projections';
import type { z } from 'zod';
import { newestFirst } from '../http/paging.ts';
import { route } from '../http/route.ts';
import { scopeIdsOf } from '../scope-ids.ts';

export const historyRoutes = [
  route({
    operation: 'history',
    summary: "List events, newest first. A database's include the organization's changes that reached it",
    method: 'GET',
    on: ['fleet', 'organization', 'database'],
    path: '/events',
    role: 'viewer',
    query: historyQuery,
    answer: pageOf(eventSchema.meta({ id: 'Event' }) as z.ZodType as z.ZodType<Event>),
    async handle(call) {
      const { cursor: before, limit } = call.query;
      const events = await readHistory(call.api.db, await scopeIdsOf(call), { before, limit: limit + 1 });
      return newestFirst(events, ({ position }) => position, limit);
    },
  }),
];
