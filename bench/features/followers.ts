import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { repeat } from '../report.ts';
import type { Stage } from './stage.ts';

const ORG = '/v1/orgs/org0';

/** `size.readers` streams, each of another database. */
export async function timeStreams(stage: Stage): Promise<void> {
  const { outfall, client, size } = stage;
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  const streams = await repeat(size.readers, async (index) => {
    const stream = client.stream(`pxt://org0:db${index}`, { signal: leaving.signal })[Symbol.asyncIterator]();
    await stream.next();
    return stream;
  });

  await stage.time("An organization's save, to every stream reader: API", (round) =>
    Promise.all([
      outfall.call('PATCH', `${ORG}/secrets`, { set: { FOLLOWED: `${round}` } }),
      ...streams.map((stream) => stream.next()),
    ]),
  );
  leaving.abort();
}

/** One webhook gets the creation of each of `size.running` databases, one request after another. */
export async function timeWebhook(stage: Stage): Promise<void> {
  let received = 0;
  const receiver = createServer((_request, response) => {
    response.writeHead(204).end();
    if (++received % stage.size.running === 0) receiver.emit('all');
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const webhook = { url, after: 0, filters: { type: 'database.created' } };

  await stage.time(
    'A webhook catches up: API',
    () => Promise.all([once(receiver, 'all'), stage.outfall.call('POST', `${ORG}/webhooks`, webhook)]),
    1,
  );
  receiver.close();
}
