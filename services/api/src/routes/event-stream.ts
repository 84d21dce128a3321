import type { Readable } from 'node:stream';
import { type EventStreamQuery, eventStreamQuery } from '@outfall/contract';
import { type ConsumerCheckpoint, formatCheckpoint, parseCheckpoint, Refusal } from '@outfall/domain';
import { readHead } from '@outfall/event-store';
import { z } from 'zod';
import type { Call } from '../http/call.ts';
import { FLEET_AND_SCOPES, type Route, route } from '../http/route.ts';
import { scopeIdsOf } from '../scope-ids.ts';
import type { EventStreams } from '../streams/event-streams.ts';
import { startingPoint } from '../streams/starting-point.ts';

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store',
  // nginx would hold events back until its buffer is full.
  'x-accel-buffering': 'no',
  connection: 'close',
};

/** Fastify takes this form wherever it takes a schema, for a body that is not JSON. */
const ANSWER = {
  content: { 'text/event-stream': { schema: z.string().describe('/asyncapi.json describes its messages.') } },
} as unknown as z.ZodType<Readable>;

export function eventStreamRoute(streams: EventStreams): Route {
  return route({
    operation: 'stream',
    summary: 'Follow the history as server-sent events, oldest first',
    method: 'GET',
    on: FLEET_AND_SCOPES,
    path: '/events/stream',
    role: 'viewer',
    work: 'stream',
    query: eventStreamQuery,
    answer: ANSWER,
    async handle(call) {
      const { api, caller, reply } = call;
      const { after, epoch, follow, ...filters } = call.query;
      // In this order, whatever ends the token or the scope is either seen now or lies beyond `head`.
      const head = await readHead(api.db);
      await call.confirm();
      const scope = await scopeIdsOf(call);

      const from = askedFor(call, { after, epoch }, head);
      const start = await startingPoint(api.db, scope, head, from);
      const rewound = from !== undefined && from.epoch !== start.epoch;
      const body = streams.open(reply, { caller, scope, filters, start, rewound, follow }, head.position);
      reply.headers({ ...HEADERS, 'outfall-start': formatCheckpoint(start) });
      return body;
    },
  });
}

/** A browser that reconnects repeats its URL and adds the header, so the header wins. */
function askedFor(
  { request }: Call,
  { after, epoch }: Pick<EventStreamQuery, 'after' | 'epoch'>,
  head: ConsumerCheckpoint,
): ConsumerCheckpoint | undefined {
  const id = String(request.headers['last-event-id'] ?? '');
  if (id !== '') {
    const checkpoint = parseCheckpoint(id);
    if (checkpoint) return checkpoint;
    throw new Refusal('malformed', 'Last-Event-ID must be an id from this stream, such as 42 or 42@2.');
  }
  if (after !== undefined) return { position: after, epoch: epoch ?? head.epoch };
  if (epoch !== undefined) throw new Refusal('malformed', '"epoch" goes with "after". Give both.');
  return undefined;
}
