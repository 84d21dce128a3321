import { randomUUID } from 'node:crypto';
import { MAX_BODY_BYTES, sendProblem } from '@outfall/api';
import Fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from 'fastify';

const REQUEST_ID = /^[\w.:-]{1,128}$/;
const REQUEST_TIMEOUT_MS = 30_000;

/** The one server of a process. It carries the probes, and the API if that service runs here. */
export function createHttpServer(logger: FastifyBaseLogger): FastifyInstance {
  return Fastify({
    loggerInstance: logger,
    logController: new LogController({ disableRequestLogging: true }),
    childLoggerFactory: (parent) => parent,
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    exposeHeadRoutes: false,
    // Long enough that an overlong name reaches its own check, which names the limit.
    routerOptions: { maxParamLength: 2000 },
    frameworkErrors: sendProblem,
    genReqId({ headers }) {
      const given = String(headers['x-request-id'] ?? '');
      return REQUEST_ID.test(given) ? given : randomUUID();
    },
  });
}
