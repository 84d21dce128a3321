import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { inspect, promisify } from 'node:util';
import { createCertificates } from '@outfall/testkit/certificates';
import { freePort } from '@outfall/testkit/free-port';
import { scratchFolder } from '@outfall/testkit/server-process';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connectCluster, METADATA_ONLY } from './cluster.ts';

const [certificates, others] = await Promise.all([createCertificates(), createCertificates()]);
const PATIENT = { requestMs: 600_000, watchS: 600, watchGraceMs: 0 };
const JSON_TYPE = { 'content-type': 'application/json' };
const EVENT = { type: 'ADDED', object: { metadata: { name: 'é' } } };

const line = (value) => `${JSON.stringify(value)}\n`;
const read = ({ core, call }) => call('read', (options) => core.readNamespace({ name: 'acme' }, options));
const watch = (cluster, signal = new AbortController().signal) =>
  Array.fromAsync(cluster.watch({ path: '/api/v1/pods', labelSelector: 'a', resourceVersion: '1', signal }));

async function listen(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { address: `127.0.0.1:${server.address().port}`, sockets };
}

/** Like the API server, it prefers HTTP/2. */
async function startServer({ cluster = {}, deadlines = PATIENT } = {}) {
  const api = { requests: [], answer: (response) => response.writeHead(200, JSON_TYPE).end(line(EVENT)) };
  const server = createSecureServer(
    { ...certificates.server, requestCert: true, rejectUnauthorized: false, allowHTTP1: true },
    ({ headers, socket }, response) => {
      api.requests.push({ headers, serial: socket.getPeerCertificate().serialNumber });
      api.answer(response);
    },
  );
  const { address, sockets } = await listen(server);
  const folder = await scratchFolder('cluster');
  const write = (name, content) => writeFile(join(folder, name), content);
  const user = {
    'client-certificate': 'cert',
    'client-key': 'key',
    'auth-provider': { config: { tokenFile: join(folder, 'token') } },
  };
  const config = JSON.stringify({
    clusters: [
      { name: 'test', cluster: { server: `https://${address}`, 'certificate-authority': 'ca', ...cluster } },
    ],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  });
  const files = { ...certificates.client, ca: certificates.authority, token: 'first', config };
  for (const [name, content] of Object.entries(files)) await write(name, content);
  const kubeconfig = join(folder, 'config');
  return Object.assign(api, {
    sockets,
    write,
    kubeconfig,
    cluster: await connectCluster(kubeconfig, deadlines),
  });
}

function tunnel(socket, port) {
  pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
}

const through = (scheme, { address }) => ({
  'proxy-url': `${scheme}://${address}`,
  'tls-server-name': 'localhost',
});

const PROXIES = {
  http: () =>
    createHttpServer().on('connect', ({ url }, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      tunnel(socket, Number(url.split(':')[1]));
    }),
  socks5: () =>
    createTcpServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Uint8Array.of(5, 0));
      const [target] = await once(socket, 'data');
      socket.write(Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      tunnel(socket, target.readUInt16BE(target.length - 2));
    }),
};

describe('connections', () => {
  async function expectReuse({ cluster, sockets }) {
    for (let round = 0; round < 25; round += 1) {
      await read(cluster);
      await watch(cluster);
    }
    // A request can start just before the last one's connection is free.
    expect(sockets.length).toBeLessThanOrEqual(2);
  }

  test('are shared by requests and watches', async () => expectReuse(await startServer()));

  test.for(Object.keys(PROXIES))("go through a kubeconfig's %s proxy, and are shared", async (scheme) => {
    const proxy = await listen(PROXIES[scheme]());
    const api = await startServer({ cluster: through(scheme, proxy) });
    await expectReuse(api);
    expect(proxy.sockets).toHaveLength(api.sockets.length);
  });

  test.for(['direct', ...Object.keys(PROXIES)])(
    'are dropped once a request times out: %s',
    async (scheme) => {
      const proxy = PROXIES[scheme] && (await listen(PROXIES[scheme]()));
      const api = await startServer({
        cluster: proxy && through(scheme, proxy),
        deadlines: { ...PATIENT, requestMs: 1000 },
      });
      api.answer = () => {};
      await expect(read(api.cluster)).rejects.toThrow('TimeoutError');
      await expect.poll(() => api.sockets[0].destroyed).toBe(true);
    },
  );

  test('take up a rotated authority, certificate and token', async () => {
    const { cluster, requests, write } = await startServer();
    await write('ca', others.authority);
    await expect(read(cluster)).rejects.toThrow(/did not answer \(\w*(CERT|SIGNATURE)\w*\)/);
    await write('ca', certificates.authority);
    await read(cluster);

    for (const [name, content] of Object.entries({ ...others.client, token: 'second' }))
      await write(name, content);
    vi.setSystemTime(Date.now() + 61_000);
    onTestFinished(() => void vi.useRealTimers());
    await read(cluster);

    expect(requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer first', 'Bearer second']);
    expect(requests[1].serial).not.toBe(requests[0].serial);
  });
});

describe.for([
  ['a request', read],
  ['a watch', watch],
])('%s', ([, send]) => {
  test('names a refused connection', async () => {
    const { cluster } = await startServer({ cluster: { server: `https://127.0.0.1:${await freePort()}` } });
    await expect(send(cluster)).rejects.toThrow('did not answer (ECONNREFUSED)');
  });

  test.for(['handshake', 'answer'])('gives up when no %s comes', async (missing) => {
    const { address } = await listen(createTcpServer());
    const api = await startServer({
      cluster: missing === 'handshake' ? { server: `https://${address}` } : {},
      deadlines: { ...PATIENT, requestMs: 200 },
    });
    api.answer = () => {};
    await expect(send(api.cluster)).rejects.toMatchObject({
      message: expect.stringContaining('did not answer (TimeoutError)'),
      status: undefined,
    });
  });

  test.for([
    [403, 'answered 403 Forbidden'],
    [200, 'SyntaxError'],
  ])('quotes nothing of a bad answer with status %i', async ([status, message]) => {
    const api = await startServer();
    api.answer = (response) => response.writeHead(status, JSON_TYPE).end('hunter2\n');
    const error = await send(api.cluster).catch((error) => error);
    expect(error.message).toContain(message);
    expect(inspect(error, { showHidden: true })).not.toContain('hunter2');
  });
});

test('a request gives up on an answer that never ends', async () => {
  const api = await startServer({ deadlines: { ...PATIENT, requestMs: 500 } });
  api.answer = (response) => response.writeHead(200, JSON_TYPE).write('{');
  await expect(read(api.cluster)).rejects.toThrow('did not answer (TimeoutError)');
});

test("a request's own headers replace the client's", async () => {
  const { cluster, requests } = await startServer();
  const list = (options) => cluster.core.listNamespacedSecret({ namespace: 'acme' }, options);
  await cluster.call('list', list, METADATA_ONLY);
  expect(requests[0].headers.accept).toBe(METADATA_ONLY.Accept);
});

describe('a watch that has started', () => {
  test("may be quiet for longer than a request's deadline, until it counts as stalled", async () => {
    const api = await startServer({ deadlines: { requestMs: 1000, watchS: 1, watchGraceMs: 500 } });
    api.answer = (response) => response.writeHead(200).flushHeaders();
    await expect(watch(api.cluster)).rejects.toThrow('did not answer (stalled)');
  });

  test('reads an event that is split inside a character', async () => {
    const api = await startServer();
    const bytes = Buffer.from(line(EVENT));
    const middle = bytes.indexOf('é') + 1;
    api.answer = (response) =>
      response.write(bytes.subarray(0, middle), () => response.end(bytes.subarray(middle)));
    expect(await watch(api.cluster)).toEqual([EVENT]);
  });

  test('fails when its version has expired', async () => {
    const api = await startServer();
    api.answer = (response) => response.write(line({ type: 'ERROR', object: { code: 410 } }));
    await expect(watch(api.cluster)).rejects.toMatchObject({ name: 'KubernetesError', status: 410 });
    await expect.poll(() => api.sockets[0].destroyed).toBe(true);
  });

  test('fails when its connection is cut', async () => {
    const api = await startServer();
    api.answer = (response) => response.write(line(EVENT), () => api.sockets[0].destroy());
    await expect(watch(api.cluster)).rejects.toThrow(/did not answer \((UND_ERR_SOCKET|ECONNRESET)\)/);
  });
});

test.for(['before', 'after'])('a process exits once it stops a watch %s the first answer', async (when) => {
  const api = await startServer();
  const script = `
    import { connectCluster } from '${new URL('cluster.ts', import.meta.url)}';
    const cluster = await connectCluster(process.argv[1], ${JSON.stringify(PATIENT)});
    const stopping = new AbortController();
    process.once('SIGTERM', () => stopping.abort());
    const watch = { path: '/', labelSelector: '', resourceVersion: '1', signal: stopping.signal };
    for await (const _ of cluster.watch(watch)) setImmediate(() => stopping.abort());`;
  const exit = promisify(execFile)(process.execPath, [
    '--input-type=module',
    '--eval',
    script,
    api.kubeconfig,
  ]);
  onTestFinished(() => void exit.child.kill('SIGKILL'));
  api.answer = (response) => (when === 'before' ? exit.child.kill() : response.write(line(EVENT)));
  await expect(exit).resolves.toMatchObject({ stderr: '' });
});
