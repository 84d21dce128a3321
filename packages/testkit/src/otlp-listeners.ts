import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import * as grpc from '@grpc/grpc-js';
import { type Protocol, SIGNALS, type Signal } from '@outfall/domain';

export interface ServerTls {
  readonly cert: string;
  readonly key: string;
  /** When given, a client must show a certificate that this authority signed. */
  readonly ca?: string;
}

export interface RawRequest {
  readonly signal: Signal;
  readonly protocol: Protocol;
  readonly path: string;
  /** By lowercase name. */
  readonly headers: Readonly<Record<string, string>>;
  /** Uncompressed. */
  readonly body: Buffer;
  /** The body as it travelled over HTTP, which is what a signature covers. */
  readonly sent: Buffer;
}

/** An HTTP status, which gRPC gets the like of, or no answer at all. */
export type Verdict = number | 'hang';

export interface Listener {
  readonly port: number;
  close(): Promise<void>;
}

type Receive = (request: RawRequest) => Verdict;

/** Takes any path that ends in a signal's name. */
export async function listenHttp(receive: Receive, port: number, tls?: ServerTls): Promise<Listener> {
  const server = tls
    ? https.createServer({ ...tls, requestCert: tls.ca !== undefined })
    : http.createServer();
  server.on('request', async (request: http.IncomingMessage, response: http.ServerResponse) => {
    const sent = await buffer(request).catch(() => undefined);
    const path = request.url ?? '';
    const signal = SIGNALS.find((name) => path.endsWith(`/${name}`));
    if (!sent || !signal) return void response.writeHead(404).end();

    const headers = request.headers as Record<string, string>;
    const json = headers['content-type'] === 'application/json';
    const body = headers['content-encoding'] === 'gzip' ? gunzipSync(sent) : sent;
    const verdict = receive({
      signal,
      protocol: json ? 'http/json' : 'http/protobuf',
      path,
      headers,
      body,
      sent,
    });
    if (verdict === 'hang') return;
    response.writeHead(verdict, { 'content-type': json ? 'application/json' : 'application/x-protobuf' });
    response.end(json ? '{}' : '');
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((resolve) => (server.close(() => resolve()) as http.Server).closeAllConnections()),
  };
}

const GRPC_SERVICES: Record<Signal, string> = {
  traces: 'trace.v1.TraceService',
  metrics: 'metrics.v1.MetricsService',
  logs: 'logs.v1.LogsService',
};

const GRPC_CODES: Partial<Record<number, grpc.status>> = {
  400: grpc.status.INVALID_ARGUMENT,
  401: grpc.status.UNAUTHENTICATED,
  403: grpc.status.PERMISSION_DENIED,
  404: grpc.status.UNIMPLEMENTED,
  429: grpc.status.UNAVAILABLE,
  503: grpc.status.UNAVAILABLE,
};

export async function listenGrpc(receive: Receive, port: number, tls?: ServerTls): Promise<Listener> {
  const server = new grpc.Server();
  const asIs = (bytes: Buffer): Buffer => bytes;
  for (const signal of SIGNALS) {
    const path = `/opentelemetry.proto.collector.${GRPC_SERVICES[signal]}/Export`;
    const handle: grpc.handleUnaryCall<Buffer, Buffer> = ({ metadata, request: body }, answer) => {
      const headers = metadata.getMap() as Record<string, string>;
      const verdict = receive({ signal, protocol: 'grpc', path, headers, body, sent: body });
      if (verdict === 200) answer(null, Buffer.alloc(0));
      else if (verdict !== 'hang') answer({ code: GRPC_CODES[verdict] ?? grpc.status.INTERNAL });
    };
    server.register(path, handle, asIs, asIs, 'unary');
  }
  return {
    port: await promisify(server.bindAsync.bind(server))(`127.0.0.1:${port}`, grpcCredentials(tls)),
    close: async () => server.forceShutdown(),
  };
}

function grpcCredentials(tls: ServerTls | undefined): grpc.ServerCredentials {
  if (!tls) return grpc.ServerCredentials.createInsecure();
  const pair = { cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) };
  return grpc.ServerCredentials.createSsl(tls.ca ? Buffer.from(tls.ca) : null, [pair], tls.ca !== undefined);
}
