import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Event } from '@outfall/domain';
import { freePort } from '@outfall/testkit/free-port';

export interface Receiver {
  readonly url: string;
  /** In the order of their arrival, with any repeats. */
  readonly events: readonly Event[];
  close(): void;
}

/** The far end of a webhook. */
export async function startReceiver(): Promise<Receiver> {
  const events: Event[] = [];
  const server = createServer(async (request, response) => {
    // A sender that is killed leaves half a request.
    const body = await text(request).catch(() => undefined);
    if (body) events.push(JSON.parse(body));
    response.writeHead(204).end();
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${port}`, events, close: () => server.close().closeAllConnections() };
}
