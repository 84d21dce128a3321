import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { connect } from 'node:net';
import { EFFORT } from '@outfall/testkit/fuzz';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import pLimit from 'p-limit';
import pg from 'pg';
import { afterEach, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, pathOf, useOutfall } from './fixtures/outfall.ts';
import { metric, openStream } from './fixtures/stream.ts';

const KIB = 1024;
const MIB = 1024 * KIB;
/** What the chart gives a container. */
const MEMORY_LIMIT_BYTES = 768 * MIB;

const outfall = useOutfall({
  groups: [['api']],
  env: {
    NODE_OPTIONS: '--max-old-space-size=256',
    OUTFALL_RATE_LIMIT: '100000',
    OUTFALL_EGRESS_ALLOW: '127.0.0.1',
  },
});
const expectWithinMemory = async () =>
  expect(await metric(outfall, 'process_resident_memory_bytes')).toBeLessThan(MEMORY_LIMIT_BYTES);
afterEach(expectWithinMemory);

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const keysOf = (count, key, value) => Object.fromEntries(times(count, (index) => [key(index), value]));

async function tenant() {
  const { uri } = await outfall.call('POST', '/v1/orgs', { name: `t${randomBytes(4).toString('hex')}` });
  await outfall.post(uri, '/dbs', { name: 'orders' });
  return { uri, db: `${uri}:orders`, token: await outfall.mint('admin', uri) };
}

/** A request on a connection of its own, whose body is the test's to send. Its answer is not read. */
function begin(method, path, token, headers) {
  const request = httpRequest(outfall.url + path, {
    method,
    agent: false,
    headers: { authorization: `Bearer ${token}`, connection: 'keep-alive', ...headers },
  });
  onTestFinished(() => void request.destroy());
  request.on('error', () => {});
  return request.on('response', (response) => response.on('error', () => {}));
}

/** How many have been answered so far, by status. An overload's answer must say when to come back. */
function tally(requests) {
  return Object.fromEntries(
    [...new Set(requests.flatMap(({ res }) => res?.statusCode ?? []))].map((status) => [
      status,
      requests.filter(
        ({ res }) =>
          res?.statusCode === status && (![429, 503].includes(status) || res.headers['retry-after']),
      ).length,
    ]),
  );
}
const expectTally = (requests, expected) =>
  eventually(() => expect(tally(requests)).toEqual(expected), 10_000);

/** Makes whatever needs the table wait, until the function that it answers with is called. */
async function lock(table, mode) {
  const client = new pg.Client(outfall.env.OUTFALL_DATABASE_URL);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`begin; lock table ${table} in ${mode} mode`);
  return () => client.query('rollback');
}

describe('input far past a limit is refused, naming it', () => {
  const huge = 'a'.repeat(1000 * KIB);
  const secrets = (body) => ['PATCH', '/secrets', body];
  const backends = (count) =>
    keysOf(count, (n) => `OTEL_EXPORTER_OTLP_ENDPOINT__B${n}`, 'https://b.example.com');

  test.each([
    ['a name', ['POST', '/dbs', { name: huge }], '29 characters'],
    ['a name in a path', ['GET', `/dbs/${'a'.repeat(8000)}`], '29 characters'],
    ['a key', secrets({ set: { [huge]: '' } }), '256 characters'],
    ['a value', secrets({ set: { A: huge } }), '64 KiB'],
    ['keys to set', secrets({ set: keysOf(80_000, (n) => `K${n}`, '') }), '1000 keys'],
    ['keys to unset', secrets({ unset: times(250_000, () => 'K') }), '1000 keys'],
    ["a scope's bytes", secrets({ set: keysOf(15, (n) => `K${n}`, 'v'.repeat(64 * KIB)) }), '256 KiB'],
    ['backends', secrets({ set: backends(1000) }), '10 backends'],
    ['a reason', secrets({ reason: huge }), '1000 characters'],
    ["a webhook's URL", ['POST', '/webhooks', { url: huge }], '2048 characters'],
    [
      "a provider's field",
      ['PUT', '/backends/x', { provider: 'datadog', fields: { apiKey: huge } }],
      '64 KiB',
    ],
    ['a page', ['GET', `/events?limit=${'9'.repeat(400)}`], '1 to 1000'],
    ['a tail', ['GET', '/dbs/orders/logs?tail=1000000000'], '1 to 10000'],
    ['faults in one body', secrets({ unset: times(500_000, () => 0) }), '10000 values'],
  ])('%s', async (_, [method, path, body], limit) => {
    const { uri, token } = await tenant();

    const answers = await Promise.all(
      times(3, () => outfall.request(method, pathOf(uri) + path, body, { token })),
    );

    for (const { status, body: problem } of answers) {
      expect([400, 422]).toContain(status);
      expect(problem.detail).toContain(limit);
      expect(problem.detail.length).toBeLessThan(300);
    }
    expect(await outfall.history(uri)).toHaveLength(3);
  });

  test('a body that never ends', async () => {
    const { uri, token } = await tenant();
    const request = begin('PATCH', `${pathOf(uri)}/secrets`, token);
    const chunk = Buffer.alloc(64 * KIB, ' ');
    const pour = () => request.res || request.write(chunk, (error) => error || setImmediate(pour));
    pour();

    await expectTally([request], { 413: 1 });
  });

  test.each([
    ['/console/session', 413],
    ['/v1/nothing', 404],
    ['/pxt', 401],
    ['/v1/orgs', 401],
  ])('a body without a token, to %s, before it is sent', async (path, status) => {
    const request = begin('POST', path, 'unknown', { 'content-length': MIB });
    request.flushHeaders();

    await expectTally([request], { [status]: 1 });
  });
});

describe('overload is refused at once, and spares the neighbours', () => {
  test.skipIf(!available('postgres'))('writes that wait for the log', async () => {
    const [busy, neighbour] = [await tenant(), await tenant()];
    const write = ({ uri, token }, n) =>
      begin('PATCH', `${pathOf(uri)}/secrets`, token).end(JSON.stringify({ set: { N: `${n}` } }));
    const unlock = await lock('log_head', 'exclusive');

    const writes = times(600, (n) => write(busy, n));
    await expectTally(writes, { 429: 100 });
    const other = write(neighbour, 0);
    await unlock();

    await expectTally([...writes, other], { 200: 501, 429: 100 });
    expect((await outfall.get(busy.uri, '/events?limit=1000&key=N')).items).toHaveLength(500);
  });

  test.skipIf(!available('postgres'))('look-ups of unknown tokens, which lock no known one out', async () => {
    const { token } = await tenant();
    await outfall.get('pxt://', '/me', { token });
    const unlock = await lock('token_hashes', 'access exclusive');

    const guesses = times(300, () =>
      begin('GET', '/v1/me', `ofl_${randomBytes(32).toString('base64url')}`).end(),
    );
    await expectTally(guesses, { 503: 50 });
    // Any revocation makes the server check every token again.
    await outfall.request('DELETE', '/v1/tokens/-');
    const known = begin('GET', '/v1/me', token).end();
    await unlock();

    await expectTally([known], { 200: 1 });
  });

  test.skipIf(!available('postgres'))('reads that wait for a connection to Postgres', async () => {
    const unlock = await lock('organization_names', 'access exclusive');

    const reads = [];
    while (reads.length < 2300) {
      reads.push(...times(230, () => begin('GET', '/v1/orgs/absent', outfall.token).end()));
      await fetch(`${outfall.url}/healthz`);
    }
    const [refused] = await eventually(() => [reads.find(({ res }) => res).res]);
    expect(JSON.parse(Buffer.concat(await refused.toArray()))).toMatchObject({ status: 503 });
    await unlock();

    await eventually(() => expect(reads.every(({ res }) => res)).toBe(true));
    expect(Object.keys(tally(reads))).toEqual(['404', '503']);
  });

  test.each([
    ['tell their length', { 'content-length': MIB }],
    ['do not', {}],
  ])('bodies that stall just short of their end, and %s', async (_, headers) => {
    const [busy, neighbour] = [await tenant(), await tenant()];
    const most = Buffer.from('{}'.padEnd(MIB - 1));
    const upload = ({ uri, token }) => {
      const request = begin('PATCH', `${pathOf(uri)}/secrets`, token, headers);
      request.write(most);
      return request;
    };
    const count = EFFORT > 1 ? 1000 : 50;

    const stalled = times(count, () => upload(busy));
    await expectTally(stalled, { 429: count - 8 });
    await expectWithinMemory();
    await expectTally([upload(neighbour).end(' ')], { 200: 1 });
    await outfall.save(busy.uri, { SMALL: '1' }, { token: busy.token });

    for (const request of stalled) request.destroy();
    await eventually(() => outfall.save(busy.uri, { LARGE: 'v'.repeat(64 * KIB) }, { token: busy.token }));
  });

  test('small bodies that do not tell their length take no room', async () => {
    const { uri, token } = await tenant();
    const saves = times(20, () =>
      begin('PATCH', `${pathOf(uri)}/secrets`, token, { expect: '100-continue' }),
    );
    await Promise.all(saves.map((request) => once(request, 'continue')));
    for (const request of saves) request.write('{"set":');
    await outfall.get(uri, '', { token });

    for (const [n, request] of saves.entries()) request.end(`{"N":"${n}"}}`);

    await expectTally(saves, { 200: 20 });
  });

  test('event streams, however many tokens an organization makes', async () => {
    const [busy, neighbour] = [await tenant(), await tenant()];
    const streams = [];
    for (let tokens = 0; tokens < 6; tokens += 1) {
      const token = await outfall.mint('viewer', busy.uri);
      streams.push(...times(50, () => begin('GET', `${pathOf(busy.uri)}/events/stream`, token).end()));
    }

    await expectTally(streams, { 200: 250, 429: 50 });
    expect((await openStream(outfall, neighbour.uri, '', neighbour)).status).toBe(200);
  });

  test('connection tests, also when their callers hang up', async () => {
    const sink = await startOtlpSink({ judge: () => 'hang' });
    onTestFinished(sink.close);
    const { uri, token } = await tenant();
    await outfall.save(uri, { OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${sink.url}/v1/logs` });
    const ask = () => begin('POST', `${pathOf(uri)}/backends/default/test`, token).end();

    const tests = times(40, ask);
    await expectTally(tests, { 429: 20 });
    await eventually(() => expect(sink.requests).toHaveLength(20), 5000);
    for (const request of tests) request.destroy();

    await expectTally(times(20, ask), { 429: 20 });
  });

  test('exports that nobody reads, which end with their token', async () => {
    const { uri, token } = await tenant();
    // More than the sockets' own buffers hold.
    for (let n = 0; n < 40; n += 1)
      await outfall.save(
        uri,
        keysOf(1000, (k) => `K${k}`.padEnd(256, '_'), `${n}`),
      );
    const { id, token: reader } = await outfall.post('pxt://', '/tokens', {
      name: 'r',
      role: 'viewer',
      scope: uri,
    });
    const ask = (as) => begin('GET', `${pathOf(uri)}/audit/export`, as).end();

    const exports = times(30, () => ask(reader));
    await expectTally(exports, { 200: 4, 429: 26 });
    await expectWithinMemory();
    await outfall.call('DELETE', `/v1/tokens/${id}`);

    await eventually(() => outfall.get(uri, '/audit/checkpoint', { token }));
    for (const { res } of exports.filter(({ res }) => res.statusCode === 200))
      await expect(res.toArray()).rejects.toThrow('aborted');
  });

  test('pipelined requests, which are answered in turn, and hold nothing once their client has gone', async () => {
    const { uri, token } = await tenant();
    function pipeline(...paths) {
      const socket = connect(outfall.port, '127.0.0.1').on('error', () => {});
      onTestFinished(() => void socket.destroy());
      socket.write(
        paths
          .map((path) => `GET ${path} HTTP/1.1\r\nhost: x\r\nauthorization: Bearer ${token}\r\n\r\n`)
          .join(''),
      );
      socket.text = '';
      return socket.on('data', (bytes) => (socket.text += bytes));
    }
    const [stream, verify] = [`${pathOf(uri)}/events/stream`, `${pathOf(uri)}/audit/verify`];

    const abandoned = pipeline(stream, ...times(10, () => verify));
    await once(abandoned, 'data');
    abandoned.destroy();
    const flooding = pipeline(stream, ...times(1000, () => verify));
    await eventually(() => expect(flooding.closed).toBe(true));

    const patient = pipeline(...times(10, () => verify));
    await eventually(() => expect(patient.text.match(/HTTP\/1.1 200/g)).toHaveLength(10));
  });
});

test("a body that is held back does not outlive its token, not even an operator's", async () => {
  const fields = { name: 'successor', role: 'operator', scope: 'pxt://' };
  const { id, token } = await outfall.call('POST', '/v1/tokens', { ...fields, name: 'leaked' });
  const request = begin('POST', '/v1/tokens', token, { expect: '100-continue' });
  await once(request, 'continue');
  await outfall.get('pxt://', '/me', { token });

  await outfall.call('DELETE', `/v1/tokens/${id}`);
  // A revocation is promised to hold within a second.
  await new Promise((resolve) => setTimeout(resolve, 1000));

  await expectTally([request.end(JSON.stringify(fields))], { 401: 1 });
});

if (EFFORT > 1)
  test('a database has 1,000 services and no more, and is read with each as large as can be', async () => {
    const { db, token } = await tenant();
    await pLimit(50).map(
      times(1000, (n) => `s${n}`),
      (name) => outfall.post(db, '/services', { name }),
    );
    await expect(outfall.post(db, '/services', { name: 'more' })).rejects.toThrow('at most 1000 services');
    await outfall.save(db, {
      OTEL_EXPORTER_OTLP_ENDPOINT: 'https://b.example.com',
      OTEL_EXPORTER_OTLP_HEADERS: `k=${'$'.repeat(60 * KIB)}`,
    });

    expect((await outfall.get(db, '', { token })).workloads).toHaveLength(1001);
    const pages = await Promise.all(times(20, () => outfall.get(db, '/services?limit=50', { token })));
    expect(pages.flatMap(({ items }) => items)).toHaveLength(1000);
  });

if (EFFORT > 1)
  test('a client that stops in its headers or its body is cut off', async () => {
    const { uri, token } = await tenant();
    const inHeaders = connect(outfall.port, '127.0.0.1').resume();
    inHeaders.write('GET /healthz HTTP/1.1\r\n');
    const inBody = begin('PATCH', `${pathOf(uri)}/secrets`, token, { 'content-length': 100 });
    inBody.write('{');

    const [[response]] = await Promise.all([once(inBody, 'response'), once(inHeaders, 'close')]);

    expect(response.statusCode).toBe(408);
  });
