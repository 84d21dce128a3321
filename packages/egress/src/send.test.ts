import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import net from 'node:net';
import { inspect } from 'node:util';
import { parseAllowList, Secret } from '@outfall/domain';
import { createCertificates } from '@outfall/testkit/certificates';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createGuard, send } from './index.ts';

const toLoopback = async () => ['127.0.0.1'];
const open = createGuard(parseAllowList('127.0.0.1'), toLoopback);
const post = (guard, url, more = {}) =>
  send(guard, { url, headers: {}, body: Buffer.from('hi'), timeoutMs: 20_000, ...more });

async function listen(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address();
  return { port, sockets, url: `http://127.0.0.1:${port}` };
}

test.each(['127.0.0.1', '2130706433', '[::ffff:127.0.0.1]', 'localhost', 'public.example.com'])(
  'loopback is not connected to as %s',
  async (host) => {
    const { port, sockets } = await listen(http.createServer((_, response) => response.end()));
    const sent = post(createGuard(parseAllowList(''), toLoopback), `http://${host}:${port}`);
    await expect(sent).rejects.toMatchObject({ failure: 'blocked' });
    expect(sockets).toEqual([]);
  },
);

test('a name is resolved once, and an internal one only if it is listed', async () => {
  const { port } = await listen(http.createServer((request, response) => response.end(request.headers.host)));
  const resolve = vi.fn(toLoopback);
  const guard = createGuard(parseAllowList('tempo.internal'), resolve);

  expect(String((await post(guard, `http://tempo.internal:${port}`)).body)).toBe(`tempo.internal:${port}`);
  await expect(post(guard, `http://loki.internal:${port}`)).rejects.toMatchObject({ failure: 'blocked' });
  expect(resolve.mock.calls).toEqual([['tempo.internal']]);
});

test("of a name's addresses, only the allowed ones are kept", async () => {
  const guard = createGuard(parseAllowList('127.0.0.1'), async () => ['::1', '127.0.0.1']);
  expect(await guard.addressesOf('both.example.com')).toEqual(['127.0.0.1']);
});

test('a resolver that never answers is given up on', async () => {
  const guard = createGuard(parseAllowList(''), () => new Promise(() => {}));
  await expect(post(guard, 'http://slow.example.com', { timeoutMs: 50 })).rejects.toMatchObject({
    failure: 'timeout',
  });
});

test('a certificate is checked against the name, not the address that it led to', async () => {
  const { authority, server } = await createCertificates();
  const { port } = await listen(https.createServer(server, (_, response) => response.end()));
  const tls = { certificate: new Secret(authority) };

  expect((await post(open, `https://localhost:${port}`, { tls })).status).toBe(200);
  await expect(post(open, `https://other.example.com:${port}`, { tls })).rejects.toMatchObject({
    failure: 'tls',
    code: 'ERR_TLS_CERT_ALTNAME_INVALID',
  });
});

describe.each([
  ['HTTP/1.1', http.createServer, { http2: false }],
  ['HTTP/2', http2.createServer, { http2: true }],
])('over %s', (_, createServer, version) => {
  test('the path, headers and body arrive', async () => {
    const { url } = await listen(
      createServer((request, response) => {
        response.write(`${request.url} ${Buffer.from(request.headers.key, 'latin1')} `);
        request.pipe(response);
      }),
    );
    const { body } = await post(open, `${url}/in?a=1`, { ...version, headers: { Key: new Secret('a☃b') } });
    expect(String(body)).toBe('/in?a=1 a☃b hi');
  });

  test('a redirect is returned, not followed', async () => {
    const next = await listen(createServer((_, response) => response.end()));
    const { url } = await listen(
      createServer((_, response) => response.writeHead(307, { location: next.url }).end()),
    );
    expect((await post(open, url, version)).status).toBe(307);
    expect(next.sockets).toEqual([]);
  });

  test('an endless answer is cut off', async () => {
    const flood = (response) =>
      response.write(Buffer.alloc(16_384), (error) => error || setImmediate(flood, response));
    const { url } = await listen(createServer((_, response) => flood(response)));
    expect((await post(open, url, version)).body.length).toBe(65_536);
  });

  test('an answer that never ends times out, and its connection is closed', async () => {
    const { url, sockets } = await listen(createServer((_, response) => response.write('.')));
    await expect(post(open, url, { ...version, timeoutMs: 500 })).rejects.toMatchObject({
      failure: 'timeout',
    });
    await expect.poll(() => sockets.map(({ destroyed }) => destroyed), { timeout: 10_000 }).toEqual([true]);
  });

  test('a server that echoes the request leaves no trace of it in the error', async () => {
    const { url } = await listen(
      net.createServer((socket) => socket.once('data', (data) => socket.end(data))),
    );
    const error = await post(open, url, { ...version, headers: { key: 's3cret' } }).catch((caught) => caught);
    expect(error.failure).toBe('broken');
    expect(inspect(error, { depth: null })).not.toMatch(/s3cret|Buffer/);
  });

  test('a server that hangs up at once is told from one that hangs', async () => {
    const { url } = await listen(net.createServer((socket) => socket.destroy()));
    await expect(post(open, url, version)).rejects.toMatchObject({ failure: 'broken' });
  });
});
