import { Refusal } from '@outfall/domain';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

export type LimitRate = (request: FastifyRequest, reply: FastifyReply) => Promise<void>;

/** Counts each token's requests on this replica. Operators are exempt. */
export function createRateLimit(app: FastifyInstance, requestsPerSecond: number): LimitRate {
  const count = app.createRateLimit({
    max: requestsPerSecond,
    timeWindow: 1000,
    keyGenerator: ({ call }) => call?.caller.tokenId ?? '',
  });
  return async (request, reply) => {
    if (request.call?.caller.role === 'operator') return;
    const limit = await count(request);
    if (limit.isAllowed || !limit.isExceeded) return;
    reply.header('retry-after', Math.max(limit.ttlInSeconds, 1));
    throw new Refusal(
      'rate_limited',
      `A token may make ${requestsPerSecond} requests a second. Try again shortly.`,
    );
  };
}
