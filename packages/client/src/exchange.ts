import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Outgoing {
  readonly url: URL;
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body?: Uint8Array<ArrayBuffer>;
  readonly signal: AbortSignal;
}

export interface Incoming {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

export interface Opened extends Omit<Incoming, 'body'> {
  readonly chunks: AsyncIterable<string>;
  close(): void;
}

/** One request and its whole answer. Node's `fetch` takes longer to start than a CLI command takes without it. */
export async function exchange(outgoing: Outgoing): Promise<Incoming> {
  const response = await send(outgoing);
  return { status: response.statusCode ?? 0, headers: response.headers, body: await text(response) };
}

/** Answers once the headers have come. A connection that is quiet for `silenceMs` is dropped. */
export async function open(outgoing: Outgoing, silenceMs: number): Promise<Opened> {
  const response = await send(outgoing, silenceMs);
  const { statusCode: status = 0, headers } = response;
  return { status, headers, chunks: response.setEncoding('utf8'), close: () => response.destroy() };
}

async function send({ url, body, ...options }: Outgoing, silenceMs?: number): Promise<IncomingMessage> {
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  return new Promise((resolve, reject) => {
    const sent = request(url, { ...options, timeout: silenceMs }, resolve).on('error', reject);
    if (silenceMs) sent.on('timeout', () => sent.destroy());
    sent.end(body);
  });
}
