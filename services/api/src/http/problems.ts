import { STATUS_CODES } from 'node:http';
import type { Problem } from '@outfall/contract';
import { Refusal, type RefusalCode } from '@outfall/domain';
import { isDiskFull, isOutage } from '@outfall/postgres';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';

/** Node lacks RFC 9110's names for these two, and `pxt` takes only those off the front of an error. */
const TITLES: typeof STATUS_CODES = {
  ...STATUS_CODES,
  413: 'Content Too Large',
  422: 'Unprocessable Content',
};

const STATUSES: Readonly<Record<RefusalCode, number>> = {
  malformed: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  already_exists: 409,
  conflict: 409,
  idempotency_key_reused: 409,
  stale_version: 412,
  too_large: 413,
  invalid: 422,
  limit_exceeded: 422,
  address_not_allowed: 422,
  rate_limited: 429,
  unavailable: 503,
};

/** Every failure leaves as an RFC 9457 problem, except in the pxt protocol. */
export function sendProblem(error: Error, request: FastifyRequest, reply: FastifyReply): void {
  const problem = problemOf(error, request, reply);
  reply.type('application/problem+json').send(JSON.stringify(problem));
}

/** Also gives the reply its status and headers, and logs what is no refusal. */
export function problemOf(error: Error, request: FastifyRequest, reply: FastifyReply): Problem {
  const refusal = refusalOf(error, request);
  if (!refusal) request.log.error({ err: error, requestId: request.id }, 'A request failed');
  const status = refusal ? STATUSES[refusal.code] : 500;
  const problem: Problem = {
    type: 'about:blank',
    title: TITLES[status] ?? '',
    status,
    code: refusal?.code ?? 'internal',
    detail:
      refusal?.message ?? `Outfall met an error. Its log has the cause, under the request id ${request.id}.`,
  };
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) {
    if (!reply.hasHeader('retry-after')) reply.header('retry-after', 1);
    // Fastify hangs up on a body that it stopped reading, so a client that is still sending would miss the answer.
    reply.removeHeader('connection');
  }
  reply.code(status);
  return problem;
}

function refusalOf(error: Error, request: FastifyRequest): Refusal | undefined {
  if (error instanceof Refusal) return error;
  const { statusCode = 500, code, message } = error as FastifyError;
  if (statusCode === 413) {
    const kib = request.routeOptions.bodyLimit / 1024;
    return new Refusal(
      'too_large',
      `A request body has at most ${kib < 1024 ? `${kib} KiB` : `${kib / 1024} MiB`}.`,
    );
  }
  // Its message quotes the URL.
  if (code === 'FST_ERR_BAD_URL')
    return new Refusal('malformed', 'The url has a broken escape. Write % as %25.');
  if (statusCode < 500) return new Refusal('malformed', message);
  if (!isOutage(error)) return undefined;
  const cause = isDiskFull(error) ? "The disk of Outfall's database is full" : 'Postgres does not answer';
  return new Refusal(
    'unavailable',
    `${cause}. A write may or may not have been stored; repeating it with the same Idempotency-Key is safe.`,
  );
}
