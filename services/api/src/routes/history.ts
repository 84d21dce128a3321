import {
  diffQuery,
  diffSchema,
  eventDetailSchema,
  eventView,
  historyQuery,
  MAX_PAGE_ITEMS,
  pageOf,
  whySchema,
} from '@outfall/contract';
import { findScope, isEffect, Refusal } from '@outfall/domain';
import { lookBack, readHistory, readLayersAsOf } from '@outfall/projections';
import { NO_CAUSES, readCauses } from '../audit/causes.ts';
import { diffLayers } from '../audit/diff.ts';
import { historyScopeOf } from '../audit/history-scope.ts';
import { readWhy } from '../audit/why.ts';
import { newestFirst } from '../http/paging.ts';
import { FLEET_AND_SCOPES, route, WORKLOADS } from '../http/route.ts';
import { scopeIdsOf } from '../scope-ids.ts';

export const historyRoutes = [
  route({
    operation: 'history',
    summary: "List events, newest first. A database's include the organization's changes that reached it",
    method: 'GET',
    on: FLEET_AND_SCOPES,
    path: '/events',
    role: 'viewer',
    query: historyQuery,
    answer: pageOf(eventView),
    async handle(call) {
      const { cursor: before, limit, ...filters } = call.query;
      const { events, more } = await readHistory(call.api.db, await historyScopeOf(call), {
        ...filters,
        before,
        limit: limit + 1,
      });
      return newestFirst(events, ({ position }) => position, limit, more);
    },
  }),

  route({
    operation: 'event.get',
    summary: 'Read one event, with its causes and its effects',
    method: 'GET',
    on: ['caller'],
    path: '/events/:position',
    role: 'viewer',
    answer: eventDetailSchema,
    async handle(call) {
      const { db } = call.api;
      const scope = await scopeIdsOf(call);
      const position = call.position('position');
      const [event] = (await readHistory(db, scope, { positions: [position], limit: 1 })).events;
      if (!event) throw new Refusal('not_found', 'No event has that position, or this token cannot see it.');

      if (isEffect(event))
        return {
          event,
          ...(await readCauses(db, scope, event.data.causes)),
          effects: [],
          moreEffects: false,
        };
      const effects = { cause: position, after: position, limit: MAX_PAGE_ITEMS + 1 };
      const { events, more } = await readHistory(db, scope, effects);
      return { event, ...NO_CAUSES, effects: events.slice(0, MAX_PAGE_ITEMS), moreEffects: more };
    },
  }),

  route({
    operation: 'diff',
    summary: 'Compare keys and backends between two positions or times',
    method: 'GET',
    on: ['organization', 'database', 'service'],
    path: '/diff',
    role: 'viewer',
    query: diffQuery,
    answer: diffSchema,
    async handle(call) {
      const { api, address, query } = call;
      const { state, head } = await call.read();
      const { organization, database = organization } = findScope(state, address);
      const from = await lookBack(api.db, state, address, query.from);
      const to = await readLayersAsOf(api.db, state, address, query.to ?? head.position);
      const ids = { org: organization.id, db: database.id };
      return { from: from.position, to: to.position, ...(await diffLayers(api.db, ids, from, to)) };
    },
  }),

  route({
    operation: 'why',
    summary: 'Trace what a workload runs back to the commands and actors behind it',
    method: 'GET',
    on: WORKLOADS,
    path: '/why',
    role: 'viewer',
    answer: whySchema,
    handle: async (call) => readWhy(call.api.db, (await call.read()).state, call.address),
  }),
];
