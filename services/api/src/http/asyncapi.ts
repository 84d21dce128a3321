import { asyncApiDocument } from '@outfall/contract';
import type { FastifyInstance } from 'fastify';

export function serveAsyncApi(app: FastifyInstance): void {
  let document: object | undefined;
  app.get('/asyncapi.json', { schema: { hide: true } }, async () => {
    document ??= asyncApiDocument();
    return document;
  });
}
