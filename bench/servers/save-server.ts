import { randomBytes } from 'node:crypto';
import { seal } from '@outfall/keyring';
import Fastify from 'fastify';

export const [, , DATABASE_URL = '', PORT = ''] = process.argv;

/** Serves Outfall's save route with none of its checks: it encrypts each value and hands it to `store`. */
export async function serveSaves(
  store: (stream: string, set: Record<string, string>) => Promise<number>,
): Promise<void> {
  const dataKey = randomBytes(32);
  const app = Fastify();
  app.patch<{ Params: { org: string; db: string }; Body: { set: Record<string, string> } }>(
    '/v1/orgs/:org/dbs/:db/secrets',
    async ({ params, body }) => {
      const stream = `${params.org}:${params.db}`;
      const set = Object.entries(body.set).map(([key, value]) => [
        key,
        seal(dataKey, Buffer.from(value), stream + key).toString('base64'),
      ]);
      return { position: await store(stream, Object.fromEntries(set)) };
    },
  );
  await app.listen({ host: '127.0.0.1', port: Number(PORT) });
}
