import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import http2 from 'node:http2';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { Secret } from '@outfall/domain';
import { EgressError } from './egress-error.ts';

/** Always a POST. */
export interface EgressRequest {
  readonly url: string;
  readonly headers: Readonly<Record<string, string | Secret>>;
  readonly body: Uint8Array;
  /** Without an upgrade or a fallback, as gRPC has it. */
  readonly http2?: boolean;
  /** PEM text. `certificate` replaces the usual authorities. */
  readonly tls?: {
    readonly certificate?: Secret;
    readonly clientCertificate?: Secret;
    readonly clientKey?: Secret;
  };
  /** For everything from the lookup to the last byte. */
  readonly timeoutMs: number;
}

export interface EgressResponse {
  readonly status: number;
  /** Trailers included, over HTTP/2. */
  readonly headers: IncomingHttpHeaders;
  /** At most the first 64 KiB. */
  readonly body: Buffer;
}

const MAX_BODY_BYTES = 64 * 1024;

export async function exchangeHttp1(
  socket: Socket,
  url: URL,
  request: EgressRequest,
): Promise<EgressResponse> {
  const outgoing = http.request({
    createConnection: () => socket,
    method: 'POST',
    path: url.pathname + url.search,
    headers: { ...wireHeaders(request), host: url.host, 'content-length': request.body.length },
  });
  outgoing.on('error', () => {}).end(request.body);
  const [incoming] = (await once(outgoing, 'response')) as [IncomingMessage];
  return { status: incoming.statusCode ?? 0, headers: incoming.headers, body: await readBounded(incoming) };
}

export async function exchangeHttp2(
  socket: Socket,
  url: URL,
  request: EgressRequest,
): Promise<EgressResponse> {
  const session = http2.connect(url.origin, {
    createConnection: () => socket,
    settings: { enablePush: false },
  });
  // The session's errors reach its stream too.
  session.on('error', () => {});
  try {
    const stream = session.request({
      ...wireHeaders(request),
      ':method': 'POST',
      ':path': url.pathname + url.search,
    });
    const headers: IncomingHttpHeaders = {};
    const collect = (received: IncomingHttpHeaders): unknown => Object.assign(headers, received);
    stream.on('response', collect).on('trailers', collect).end(request.body);
    const body = await readBounded(stream);
    if (headers[':status'] === undefined) throw new EgressError('broken');
    return { status: Number(headers[':status']), headers, body };
  } finally {
    session.destroy();
  }
}

/** Node writes a header one byte per character, so text is spelled out as its UTF-8 bytes first. */
function wireHeaders({ headers }: EgressRequest): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [
      name.toLowerCase(),
      Buffer.from(typeof value === 'string' ? value : value.reveal()).toString('latin1'),
    ]),
  );
}

async function readBounded(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes >= MAX_BODY_BYTES) break;
  }
  return Buffer.concat(chunks, Math.min(bytes, MAX_BODY_BYTES));
}
