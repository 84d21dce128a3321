import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort } from './free-port.ts';

export interface TcpProxy {
  readonly port: number;
  /** Resets every connection, and each new one. */
  cut(): void;
  /** Keeps connections open and passes nothing on, like a server that hangs. */
  freeze(): void;
  heal(): void;
  close(): Promise<void>;
}

/** A proxy on loopback to another loopback port, for putting a faulty network between two parts. */
export async function startTcpProxy(targetPort: number, { delayMs = 0 } = {}): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  let state: 'open' | 'cut' | 'frozen' = 'open';

  function forward(from: Socket, to: Socket): void {
    sockets.add(from);
    const pass = (act: () => void): unknown => (delayMs > 0 ? setTimeout(act, delayMs) : act());
    from.on('data', (bytes) => pass(() => to.write(bytes)));
    from.on('error', () => to.destroy());
    from.on('close', () => {
      sockets.delete(from);
      pass(() => to.end());
    });
    if (state === 'frozen') from.pause();
  }

  function enter(next: typeof state, apply: (socket: Socket) => void): void {
    state = next;
    sockets.forEach(apply);
  }

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'cut') {
      client.resetAndDestroy();
      return;
    }
    const target = connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
    forward(client, target);
    forward(target, client);
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');

  const cut = (): void => enter('cut', (socket) => socket.destroy());
  return {
    port,
    cut,
    freeze: () => enter('frozen', (socket) => socket.pause()),
    heal: () => enter('open', (socket) => socket.resume()),
    async close(): Promise<void> {
      cut();
      await once(server.close(), 'close');
    },
  };
}
