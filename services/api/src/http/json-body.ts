import { MAX_KEYS, Refusal } from '@outfall/domain';
import type { FastifyInstance } from 'fastify';

export const MAX_BODY_BYTES = 2 ** 20;
/** No more than a request's headers may take, so it needs neither a token nor counting. */
export const SMALL_BODY_BYTES = 16 * 1024;
/** A schema reports every faulty value, and its report on 1 MiB of them would be many times that size. */
const MAX_VALUES = 10_000;

/** Unlike Fastify's own parser, it takes an empty body, and refuses bad UTF-8 where that would alter a secret. */
export function parseJsonBodies(app: FastifyInstance): void {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const parse = app.getDefaultJsonParser('error', 'ignore');
  app.removeAllContentTypeParsers();

  app.addContentTypeParser('*', { parseAs: 'buffer' }, (request, bytes: Buffer, done) => {
    request.bodyBytes = bytes.length;
    if (bytes.length === 0) return done(null, undefined);
    try {
      void parse(request, decoder.decode(bytes), (error, body) => {
        if (error)
          done(new Refusal('malformed', 'The body is not valid JSON, or has a field named __proto__.'));
        else done(bytes.length > MAX_VALUES && hasTooManyValues(body) ? tooManyValues() : null, body);
      });
    } catch {
      done(new Refusal('malformed', 'The body is not UTF-8 text.'));
    }
  });
}

function hasTooManyValues(body: unknown): boolean {
  const values = [body];
  for (const value of values) {
    if (typeof value !== 'object' || value === null) continue;
    for (const inner of Object.values(value)) if (values.push(inner) > MAX_VALUES) return true;
  }
  return false;
}

function tooManyValues(): Refusal {
  return new Refusal(
    'limit_exceeded',
    `A body has at most ${MAX_VALUES} values, and a scope ${MAX_KEYS} keys.`,
  );
}
