import { Refusal } from '@outfall/domain';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

/** Counts each token's requests on this replica. */
export function createRateLimit(
  app: FastifyInstance,
  requestsPerSecond: number,
): (request: FastifyRequest, reply: FastifyReply) => Promise<void> {
  const count = app.createRateLimit({
    max: requestsPerSecond,
    timeWindow: 1000,
    keyGenerator: ({ call }) => call?.caller.tokenId ?? '',
  });
  return async (request, reply) => {
    const limit = await count(request);
    if (limit.isAllowed || !limit.isExceeded) return;
    reply.header('retry-after', Math.max(limit.ttlInSeconds, 1));
    throw new Refusal(
      'rate_limited',
      `A token may make ${requestsPerSecond} requests a second. Try again shortly.`,
    );
  };
}
