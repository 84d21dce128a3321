import { Refusal } from '@outfall/domain';
import type { FastifyInstance } from 'fastify';

export const MAX_BODY_BYTES = 2 ** 20;

/** Unlike Fastify's own parser, it takes an empty body, and refuses bad UTF-8 where that would alter a secret. */
export function parseJsonBodies(app: FastifyInstance): void {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const parse = app.getDefaultJsonParser('error', 'ignore');
  app.removeAllContentTypeParsers();

  app.addContentTypeParser('*', { parseAs: 'buffer' }, (request, bytes: Buffer, done) => {
    request.bodyBytes = bytes.length;
    if (bytes.length === 0) return done(null, undefined);
    try {
      parse(request, decoder.decode(bytes), (error, body) =>
        done(
          error && new Refusal('malformed', 'The body is not valid JSON, or has a field named __proto__.'),
          body,
        ),
      );
    } catch {
      done(new Refusal('malformed', 'The body is not UTF-8 text.'));
    }
  });
}
