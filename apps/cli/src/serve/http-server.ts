import { randomUUID } from 'node:crypto';
import { maxHeaderSize } from 'node:http';
import { MAX_BODY_BYTES, sendProblem } from '@outfall/api';
import Fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from 'fastify';

const REQUEST_ID = /^[\w.:-]{1,128}$/;
const HEADERS_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 30_000;

/** The one server of a process. It carries the probes, and the API if that service runs here. */
export function createHttpServer(logger: FastifyBaseLogger): FastifyInstance {
  const app = Fastify({
    loggerInstance: logger,
    logController: new LogController({ disableRequestLogging: true }),
    childLoggerFactory: (parent) => parent,
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    // Node would allow the longer of the two for both, and look only every 30 s.
    http: { headersTimeout: HEADERS_TIMEOUT_MS, connectionsCheckingInterval: 5000 },
    exposeHeadRoutes: false,
    // Long enough that an overlong name reaches its own check, which names the limit.
    routerOptions: { maxParamLength: maxHeaderSize },
    frameworkErrors: sendProblem,
    genReqId({ headers }) {
      const given = String(headers['x-request-id'] ?? '');
      return REQUEST_ID.test(given) ? given : randomUUID();
    },
  });
  return app.addHook('onRoute', ({ method, url }) => logger.debug({ method, url }, 'Mounted a route'));
}
