import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SHARED_SERVERS_VARIABLE, type SharedServer } from './shared-servers.ts';

interface Started {
  readonly address: string;
  crash(): Promise<void>;
}

const START: Record<SharedServer, () => Promise<Started>> = {
  async postgres(): Promise<Started> {
    const { startPostgres } = await import('./postgres.ts');
    const { url, crash } = await startPostgres({ fsync: false });
    return { address: url, crash };
  },
  async kafka(): Promise<Started> {
    const { startKafka } = await import('./kafka.ts');
    const { brokers, crash } = await startKafka();
    return { address: brokers.join(), crash };
  },
};

/** Starts each shared server when a test first asks for it, so a run pays only for what it uses. */
export default async function setup(): Promise<() => Promise<void>> {
  const started = new Map<SharedServer, Promise<Started>>();

  const desk = createServer(async (request, response) => {
    const name = request.url?.slice(1) as SharedServer;
    try {
      const server = started.get(name) ?? START[name]();
      started.set(name, server);
      response.end((await server).address);
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  await once(desk.listen(0, '127.0.0.1'), 'listening');
  process.env[SHARED_SERVERS_VARIABLE] = `http://127.0.0.1:${(desk.address() as AddressInfo).port}`;

  return async () => {
    desk.close().closeAllConnections();
    await Promise.allSettled([...started.values()].map(async (server) => (await server).crash()));
  };
}
