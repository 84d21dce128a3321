import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';

const MAX_CONNECTIONS = 8000;
const MAX_PIPELINED = 16;

/**
 * Node hands over pipelined requests without limit, and never closes the answer of one that still waits when the
 * client hangs up. So each is begun only in its turn, and holds nothing before.
 */
export function limitConnections(app: FastifyInstance): void {
  const waiting = new WeakMap<Socket, number>();
  app.server.maxConnections = MAX_CONNECTIONS;

  function awaitTurn(socket: Socket, response: ServerResponse, begin: () => void): void {
    const count = (change: number): unknown => waiting.set(socket, (waiting.get(socket) ?? 0) + change);
    if (waiting.get(socket) === MAX_PIPELINED) return void socket.destroy();
    count(1);
    response.once('socket', () => {
      count(-1);
      setImmediate(begin);
    });
  }

  app.addHook('onRequest', (request, { raw: response }, done) =>
    response.socket ? done() : awaitTurn(request.raw.socket, response, done),
  );
}
