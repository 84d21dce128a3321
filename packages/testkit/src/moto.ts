import { freePort } from './free-port.ts';
import { installedPath } from './installed.ts';
import { serverProcess } from './server-process.ts';

export interface Moto {
  readonly endpoint: string;
  stop(): Promise<void>;
}

/** A mock of AWS on loopback. It has CloudWatch's Logs API, but no OTLP intake. */
export async function startMoto(): Promise<Moto> {
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const server = serverProcess({
    command: [installedPath('moto', 'bin', 'moto_server'), '--host', '127.0.0.1', '--port', String(port)],
    signals: { stop: 'SIGTERM', crash: 'SIGKILL' },
    ready: () => fetch(`${endpoint}/moto-api/`).then(Boolean, () => false),
  });
  await server.start();
  return { endpoint, stop: server.stop };
}
