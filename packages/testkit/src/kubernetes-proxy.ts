import { once } from 'node:events';
import { createServer } from 'node:http';
import { request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { KubernetesAdmin } from './kubernetes-admin.ts';

export interface ProxiedRequest {
  readonly method: string;
  readonly path: string;
}

export interface KubernetesProxy {
  readonly url: string;
  readonly requests: ProxiedRequest[];
  /** Holds a request for as long as it takes. A status is answered in the API server's place, echoing the request. */
  judge?(request: ProxiedRequest): Promise<number | undefined> | number | undefined;
  /** Keeps the watches that are open now connected, and passes nothing more on. */
  stallWatches(): void;
  cutConnections(): void;
  close(): void;
}

/** Stands between Outfall and the API server, to count, hold up and refuse its requests. */
export async function startKubernetesProxy(admin: KubernetesAdmin): Promise<KubernetesProxy> {
  const stalls: (() => void)[] = [];

  const server = createServer(async (incoming, outgoing) => {
    const { method = '', url: path = '', headers } = incoming;
    const body = await buffer(incoming).catch(() => undefined);
    proxy.requests.push({ method, path });
    const status = await proxy.judge?.({ method, path });
    if (status) {
      outgoing.writeHead(status, { 'content-type': 'application/json', 'retry-after': '1' });
      outgoing.end(JSON.stringify({ kind: 'Status', code: status, reason: 'Conflict', message: `${body}` }));
      return;
    }
    request(admin.url + path, {
      method,
      headers: { ...headers, connection: 'keep-alive' },
      agent: admin.agent,
    })
      .on('error', () => outgoing.destroy())
      .on('response', (answer) => {
        // Its worker may have died meanwhile, and `pipeline` throws on a closed stream.
        if (outgoing.destroyed) return void answer.destroy();
        outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
        pipeline(answer, outgoing, () => {});
        if (path.includes('watch=true')) stalls.push(() => answer.unpipe(outgoing));
      })
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const proxy: KubernetesProxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    stallWatches() {
      for (const stall of stalls.splice(0)) stall();
    },
    cutConnections: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
  return proxy;
}
