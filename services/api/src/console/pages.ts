import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { tolerating } from '@outfall/disk';
import { Refusal } from '@outfall/domain';
import type { FastifyInstance, FastifyReply } from 'fastify';

/** All that a build holds. No path from a request ever reaches the disk. */
const TYPES = {
  'index.html': 'text/html; charset=utf-8',
  'main.js': 'text/javascript; charset=utf-8',
  'main.css': 'text/css; charset=utf-8',
  'icon.svg': 'image/svg+xml',
};
type Name = keyof typeof TYPES;

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
  vary: 'accept-encoding',
};

interface File {
  readonly plain: Buffer;
  readonly gzipped: Buffer;
  readonly etag: string;
}

/** Every path under /console/ that is no file is a page, which the browser routes. */
export function servePages(app: FastifyInstance, folder: string): void {
  const files = new Map<Name, File>();
  const hidden = { schema: { hide: true } };

  async function send(name: Name, reply: FastifyReply): Promise<FastifyReply> {
    const file = files.get(name) ?? (await load(join(folder, name)));
    files.set(name, file);
    const { headers } = reply.request;
    reply.headers({ ...HEADERS, etag: file.etag }).type(TYPES[name]);
    if (headers['if-none-match'] === file.etag) return reply.code(304).send();
    if (!headers['accept-encoding']?.includes('gzip')) return reply.send(file.plain);
    return reply.header('content-encoding', 'gzip').send(file.gzipped);
  }

  for (const path of ['/', '/console']) app.get(path, hidden, (_, reply) => reply.redirect('/console/'));
  for (const name of Object.keys(TYPES) as Name[])
    app.get(`/console/${name}`, hidden, (_, reply) => send(name, reply));
  app.get('/console/*', hidden, (_, reply) => send('index.html', reply));
}

async function load(path: string): Promise<File> {
  const plain = await tolerating(readFile(path), 'ENOENT');
  if (!plain) throw new Refusal('not_found', 'This build has no console. Run "npm run build".');
  return { plain, gzipped: await promisify(gzip)(plain), etag: `W/"${hash('sha256', plain, 'base64url')}"` };
}
