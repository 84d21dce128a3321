import { Readable } from 'node:stream';
import { exportEvents, toCsv, toJsonLines, verifyLog } from '@outfall/audit';
import {
  auditCheckpointSchema,
  destinationSchema,
  destinationsQuery,
  exportQuery,
  pageOf,
  verdictSchema,
  verifyQuery,
} from '@outfall/contract';
import { formatUri, Refusal } from '@outfall/domain';
import { readDestinations } from '@outfall/projections';
import { z } from 'zod';
import { withAuthors } from '../audit/destinations.ts';
import { historyScopeOf } from '../audit/history-scope.ts';
import { FLEET_AND_SCOPES, route, SCOPES } from '../http/route.ts';

const FORMATS = {
  jsonl: { type: 'application/jsonl; charset=utf-8', write: toJsonLines },
  csv: { type: 'text/csv; charset=utf-8', write: toCsv },
};

const lines = { schema: z.string().describe('One event per line.') };
const EXPORTED = {
  content: { 'application/jsonl': lines, 'text/csv': lines },
} as unknown as z.ZodType<Readable>;

const reading = {
  method: 'GET',
  on: FLEET_AND_SCOPES,
  role: 'viewer',
  work: 'scan',
} as const;

export const auditRoutes = [
  route({
    ...reading,
    operation: 'audit.export',
    summary: 'Stream the history, oldest first, as JSON Lines or CSV',
    path: '/audit/export',
    query: exportQuery,
    answer: EXPORTED,
    async handle(call) {
      const { format, ...filters } = call.query;
      const pages = exportEvents(call.api.db, {
        uri: formatUri(call.address),
        scope: await historyScopeOf(call),
        filters,
      });
      call.reply.type(FORMATS[format].type);
      return Readable.from(FORMATS[format].write(pages), { objectMode: false });
    },
  }),

  route({
    ...reading,
    operation: 'audit.verify',
    summary: 'Check the hash chain, against an earlier checkpoint if one is given',
    path: '/audit/verify',
    query: verifyQuery,
    answer: verdictSchema,
    async handle(call) {
      const { position, digest } = call.query;
      const uri = formatUri(call.address);
      const checkpoint =
        position === undefined || digest === undefined ? undefined : { scope: uri, position, digest };
      return verifyLog(call.api.db, { uri, scope: await historyScopeOf(call) }, checkpoint);
    },
  }),

  route({
    ...reading,
    operation: 'audit.checkpoint',
    summary: 'Verify the history and sum it up. Kept elsewhere, this exposes a later truncation or rewrite',
    path: '/audit/checkpoint',
    answer: auditCheckpointSchema,
    async handle(call) {
      const uri = formatUri(call.address);
      const { checkpoint, firstBad } = await verifyLog(call.api.db, {
        uri,
        scope: await historyScopeOf(call),
      });
      if (checkpoint) return checkpoint;
      throw new Refusal('conflict', `The log fails at position ${firstBad?.position}. ${firstBad?.problem}`);
    },
  }),

  route({
    ...reading,
    operation: 'audit.destinations',
    summary: "List the hosts that the scope's pods sent to, from when to when, and who set each",
    on: SCOPES,
    path: '/audit/destinations',
    query: destinationsQuery,
    answer: pageOf(destinationSchema),
    async handle(call) {
      const scope = await historyScopeOf(call);
      const destinations = await readDestinations(call.api.db, scope, call.query);
      return { items: await withAuthors(call.api.db, scope.organizationId ?? '', destinations), next: null };
    },
  }),
];
