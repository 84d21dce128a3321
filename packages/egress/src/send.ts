import { connect } from './connect.ts';
import { codeOf, EgressError, failAs } from './egress-error.ts';
import { type EgressRequest, type EgressResponse, exchangeHttp1, exchangeHttp2 } from './exchange.ts';
import type { Guard } from './guard.ts';

/**
 * Sends one request on a connection of its own, or throws `EgressError`. A redirect is an answer like any
 * other, and is never followed.
 */
export async function send(guard: Guard, request: EgressRequest): Promise<EgressResponse> {
  const finished = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new EgressError('timeout')), request.timeoutMs);
  });
  try {
    return await Promise.race([attempt(guard, request, finished.signal), deadline]);
  } finally {
    clearTimeout(timer);
    finished.abort();
  }
}

async function attempt(guard: Guard, request: EgressRequest, signal: AbortSignal): Promise<EgressResponse> {
  const url = URL.parse(request.url);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new TypeError('An outbound request needs an http or https URL.');
  }
  const socket = await connect(guard, url, request, signal);
  // Under TLS 1.3 a server turns down the client's certificate only after the handshake seems done.
  let alert: unknown;
  socket.prependListener('error', (error) => {
    if (codeOf(error)?.startsWith('ERR_SSL_')) alert = error;
  });
  const exchange = request.http2 ? exchangeHttp2 : exchangeHttp1;
  return exchange(socket, url, request).catch((error) =>
    alert ? failAs('tls')(alert) : failAs('broken')(error),
  );
}
