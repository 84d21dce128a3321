import { noQuery, problemSchema, type Saved } from '@outfall/contract';
import { type Caller, Refusal } from '@outfall/domain';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { bearerOf } from '../access/bearer.ts';
import { authenticateSession, cookieOf, isFromConsole } from '../console/session-cookie.ts';
import type { Api } from '../context.ts';
import { addressOf } from './address.ts';
import { Call } from './call.ts';
import type { LimitRate } from './rate-limit.ts';
import { operationAt, PREFIXES, type Route } from './route.ts';

declare module 'fastify' {
  interface FastifyRequest {
    call: Call | undefined;
    bodyBytes: number;
  }
  interface FastifyContextConfig {
    operation?: string;
  }
}

const MAX_IDEMPOTENCY_KEY_LENGTH = 255;
const PROBLEM = { content: { 'application/problem+json': { schema: problemSchema } } };

/** Every route passes the same gate, before its body is read: who is it, how often, and may they? */
export function mountRoutes(
  app: FastifyInstance,
  api: Api,
  limitRate: LimitRate,
  routes: readonly Route[],
): void {
  app.decorateRequest('call', undefined);
  app.decorateRequest('bodyBytes', 0);

  for (const route of routes) {
    const handle = (call: Call): Promise<unknown> => answerOf(route, call);
    for (const place of route.on) {
      const operation = operationAt(route, place);
      app.route({
        method: route.method,
        url: PREFIXES[place] + route.path,
        config: { operation },
        schema: {
          operationId: operation,
          summary: route.summary,
          description: `Takes the role \`${route.role}\`.`,
          querystring: route.query ?? noQuery,
          ...(route.body && { body: route.body }),
          response: { [route.status ?? 200]: route.answer, default: PROBLEM },
        },
        async onRequest(request: FastifyRequest, reply: FastifyReply) {
          const caller = isFromConsole(request)
            ? await authenticateSession(api, reply)
            : await api.authenticator.authenticate(bearerOf(request));
          request.call = new Call(api, reply, caller, addressOf(place, request, caller));
          await limitRate(request, reply);
          await request.call.authorize(route.role, request.call.address);
          api.capacities.expectBody(request.call);
        },
        handler: (request) => api.capacities.run(route.work ?? 'request', request.call as Call, handle),
      });
    }
  }
}

async function answerOf(route: Route, call: Call): Promise<unknown> {
  try {
    const answer = await handleOnce(route, call);
    // Here and not in the route, which the repeat of a request never finishes.
    if (route.method !== 'GET' && isSaved(answer)) call.reply.header('etag', `"${answer.version}"`);
    call.reply.code(route.status ?? 200);
    return answer;
  } catch (error) {
    if (isDenial(error, route, call.caller)) await call.recordDenial(call.address);
    throw error;
  }
}

/** What a route finds by id may lie outside the token's scope. Recording only those would tell which ids exist. */
function isDenial(error: unknown, { method, on, path }: Route, { organizationId }: Caller): boolean {
  if (method === 'GET' || !(error instanceof Refusal)) return false;
  const byId = on.includes('caller') && path.includes('/:id');
  return error.code === 'forbidden' || (error.code === 'not_found' && byId && organizationId !== undefined);
}

function isSaved(answer: unknown): answer is Saved {
  return typeof (answer as Partial<Saved> | undefined)?.version === 'number';
}

function handleOnce(route: Route, call: Call): Promise<unknown> {
  const { method, url, body, headers } = call.request;
  const key = headers['idempotency-key'];
  if (key === undefined || method === 'GET') return route.handle(call);
  if (key.length === 0 || key.length > MAX_IDEMPOTENCY_KEY_LENGTH) {
    throw new Refusal(
      'malformed',
      `Idempotency-Key must have 1 to ${MAX_IDEMPOTENCY_KEY_LENGTH} characters.`,
    );
  }
  const request = { method, url, body, ifMatch: headers['if-match'] };
  const credential = isFromConsole(call.request) ? cookieOf(call.api, call.request) : bearerOf(call.request);
  return call.api.answers.once(
    `${credential}\n${key}`,
    request,
    (idempotency) => {
      call.idempotency = idempotency;
      return route.handle(call) as Promise<object>;
    },
    () => call.sawState,
  );
}
