import rateLimit from '@fastify/rate-limit';
import { Refusal } from '@outfall/domain';
import { type Host, type Service, startLoop, together } from '@outfall/service-host';
import type { FastifyInstance } from 'fastify';
import { expireAnswers } from './commands/answers.ts';
import { servePages } from './console/pages.ts';
import { consoleLinkRoute, serveSignIn } from './console/sign-in.ts';
import { type ApiOptions, createApi } from './context.ts';
import { serveAsyncApi } from './http/asyncapi.ts';
import { limitConnections } from './http/connections.ts';
import { parseJsonBodies } from './http/json-body.ts';
import { mountRoutes } from './http/mount.ts';
import { serveOpenApi } from './http/openapi.ts';
import { sendProblem } from './http/problems.ts';
import { createRateLimit } from './http/rate-limit.ts';
import { useSchemas } from './http/validation.ts';
import { measureBacklogs, measureNotices, measureRequests } from './metrics.ts';
import { preload } from './preload.ts';
import { servePxt } from './pxt/serve.ts';
import { eventStreamRoute } from './routes/event-stream.ts';
import { ROUTES } from './routes/index.ts';
import { startEventStreams } from './streams/event-streams.ts';

export { MAX_BODY_BYTES } from './http/json-body.ts';
export { sendProblem } from './http/problems.ts';
export { PREFIXES } from './http/route.ts';
export { OPERATIONS as PXT_OPERATIONS } from './pxt/serve.ts';
export { ROUTES } from './routes/index.ts';

const EXPIRY_INTERVAL_MS = 3_600_000;

/** Adds the API to the process's server, which its caller starts and closes. */
export async function startApi(host: Host, app: FastifyInstance, options: ApiOptions): Promise<Service> {
  const api = createApi(host, options);
  await app.register(rateLimit, { global: false });
  await serveOpenApi(app);
  serveAsyncApi(app);
  useSchemas(app);
  parseJsonBodies(app);
  app.setErrorHandler(sendProblem);
  limitConnections(app);
  // A handler for unknown routes would run only after the body, which nobody vouches for, was read.
  app.addHook('onRequest', ({ is404 }, _, done) =>
    done(
      is404 ? new Refusal('not_found', 'There is no such route. /openapi.json lists them all.') : undefined,
    ),
  );
  measureRequests(app, host);
  measureBacklogs(host);
  measureNotices(host);
  const streams = startEventStreams(host, app);
  const limitRate = createRateLimit(app, api.requestsPerSecond);
  mountRoutes(app, api, limitRate, [...ROUTES, eventStreamRoute(streams), consoleLinkRoute]);
  servePxt(app, api, limitRate);
  serveSignIn(app, api, limitRate);
  servePages(app, options.consoleFolder);

  await preload(api, host.postgres.routine);

  const expiry = startLoop('expire', host.logger, async () => {
    await expireAnswers(host.db);
    await api.sessions.expire();
    return EXPIRY_INTERVAL_MS;
  });
  return together(streams, expiry, api.rebuilds);
}
