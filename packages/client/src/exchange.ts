import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Outgoing {
  readonly url: URL;
  readonly method: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: Buffer;
  readonly signal: AbortSignal;
}

export interface Incoming {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

/** One request and its whole answer. Node's `fetch` takes longer to start than a CLI command takes without it. */
export async function exchange(outgoing: Outgoing): Promise<Incoming> {
  const response = await open(outgoing);
  return { status: response.statusCode ?? 0, headers: response.headers, body: await text(response) };
}

/** Answers once the headers have come. With `silenceMs`, a connection that is quiet for so long is dropped. */
export async function open(
  { url, body, ...options }: Outgoing,
  silenceMs?: number,
): Promise<IncomingMessage> {
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  return new Promise((resolve, reject) => {
    const sent = request(url, { ...options, timeout: silenceMs }, resolve).on('error', reject);
    if (silenceMs) sent.on('timeout', () => sent.destroy());
    sent.end(body);
  });
}
