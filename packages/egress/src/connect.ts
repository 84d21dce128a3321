import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { failAs } from './egress-error.ts';
import type { EgressRequest } from './exchange.ts';
import type { Guard } from './guard.ts';

/** The socket lives until `signal` aborts. */
export async function connect(
  guard: Guard,
  url: URL,
  request: EgressRequest,
  signal: AbortSignal,
): Promise<net.Socket> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const secure = url.protocol === 'https:';
  const addresses = await guard.addressesOf(host);
  signal.throwIfAborted();

  const socket = net.connect({
    host,
    port: Number(url.port || (secure ? 443 : 80)),
    autoSelectFamily: true,
    // Only the addresses just checked: a second lookup could be answered differently.
    lookup: (_host, _options, done) =>
      setImmediate(
        done,
        null,
        addresses.map((address) => ({ address, family: net.isIP(address) })),
      ),
  });
  await ready(socket, 'connect', signal).catch(failAs('refused'));
  return secure ? startTls(socket, host, request, signal).catch(failAs('tls')) : socket;
}

async function startTls(
  socket: net.Socket,
  host: string,
  request: EgressRequest,
  signal: AbortSignal,
): Promise<net.Socket> {
  const secured = tls.connect({
    socket,
    host,
    servername: net.isIP(host) ? undefined : host.replace(/\.$/, ''),
    ALPNProtocols: [request.http2 ? 'h2' : 'http/1.1'],
    rejectUnauthorized: true,
    ca: request.tls?.certificate?.reveal(),
    cert: request.tls?.clientCertificate?.reveal(),
    key: request.tls?.clientKey?.reveal(),
    // These two judge a certificate as the collector does: any given one is an anchor, and a common name is no host.
    allowPartialTrustChain: true,
    checkServerIdentity: (name, certificate) =>
      tls.checkServerIdentity(name, { ...certificate, subject: { ...certificate.subject, CN: '' } }),
  });
  await ready(secured, 'secureConnect', signal);
  return secured;
}

async function ready(socket: net.Socket, event: string, signal: AbortSignal): Promise<void> {
  signal.addEventListener('abort', () => socket.destroy(), { once: true });
  // Whichever step is under way reports an error. One that comes between steps must not end the process.
  socket.on('error', () => {});
  await once(socket, event, { signal });
}
