import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort } from './free-port.ts';

/** What becomes of some bytes from the server: others in their place, a cut connection, or nothing to say. */
export type Tamper = (bytes: Buffer) => Buffer | 'cut' | undefined;

export interface TcpProxy {
  readonly port: number;
  /** Resets every connection, and each new one. */
  cut(): void;
  /** Keeps connections open and passes nothing on, like a server that hangs. */
  freeze(): void;
  heal(): void;
  /** Shows `tamper` what the server sends until it acts once. Answers with whether it did so before `giveUp`. */
  tamperOnce(tamper: Tamper, giveUp: AbortSignal): Promise<boolean>;
  close(): Promise<void>;
}

/** A proxy on loopback to another loopback port, for putting a faulty network between two parts. */
export async function startTcpProxy(targetPort: number, { delayMs = 0 } = {}): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  let state: 'open' | 'cut' | 'frozen' = 'open';
  const tampers = new Map<Tamper, (acted: boolean) => void>();

  function tampered(bytes: Buffer): Buffer | 'cut' {
    for (const [tamper, end] of tampers) {
      const result = tamper(bytes);
      if (result === undefined) continue;
      end(true);
      return result;
    }
    return bytes;
  }

  function forward(from: Socket, to: Socket, filter = (bytes: Buffer): Buffer | 'cut' => bytes): void {
    sockets.add(from);
    const pass = (act: () => void): unknown => (delayMs > 0 ? setTimeout(act, delayMs) : act());
    from.on('data', (received: Buffer) => {
      const bytes = filter(received);
      if (bytes === 'cut') for (const socket of [from, to]) socket.destroy();
      else pass(() => to.write(bytes));
    });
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
    forward(target, client, tampered);
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');

  const cut = (): void => enter('cut', (socket) => socket.destroy());
  return {
    port,
    cut,
    freeze: () => enter('frozen', (socket) => socket.pause()),
    heal: () => enter('open', (socket) => socket.resume()),
    tamperOnce: (tamper, giveUp) =>
      new Promise((resolve) => {
        const end = (acted: boolean): void => {
          tampers.delete(tamper);
          resolve(acted);
        };
        tampers.set(tamper, end);
        giveUp.addEventListener('abort', () => end(false));
      }),
    async close(): Promise<void> {
      cut();
      await once(server.close(), 'close');
    },
  };
}
