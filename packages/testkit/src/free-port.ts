import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { createServer } from 'node:net';

/**
 * A loopback port that nothing listens on. It lies below the range that systems hand to outgoing
 * connections, so it stays free while its server starts or restarts.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    // `fetch` refuses some ports, the highest of which is 10080.
    const port = randomInt(10_081, 30_000);
    if ((await claim(port)) && (await canListen(port))) return port;
  }
}

/** Holds the UDP port of that number until this process ends, so that no test in any process is given it again. */
function claim(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = createSocket('udp4').unref();
    socket.once('error', () => socket.close(() => resolve(false)));
    socket.bind(port, '127.0.0.1', () => resolve(true));
  });
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
