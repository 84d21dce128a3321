import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { collect, OutfallClient, readServerUrl, waitUntilApplied } from './index.ts';

const TOKEN = 'hunter2';
const ACCEPTED = { position: 1, recorded: true };

const answer =
  (body, status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify(body));
const problem = (status, code, headers) =>
  answer({ status, code, detail: `It is ${code}.` }, status, headers);
const hangUp = (response) => response.destroy();
const cutShort = (response) =>
  response.writeHead(200, { 'content-length': 100 }).write('{', () => response.destroy());
const stall = (response) => response.writeHead(200).write('{');

/** A server that misbehaves as scripted. Its last step repeats. */
async function scripted(steps, options = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    (steps[requests.length - 1] ?? steps.at(-1))(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/prefix/`;
  return { requests, client: new OutfallClient({ url, token: TOKEN, ...options }) };
}

test.each([
  ['a 429', problem(429, 'rate_limited')],
  ['a 503', problem(503, 'unavailable')],
  ['a lost connection', hangUp],
  ['half an answer', cutShort],
])('a write is repeated after %s, under the same Idempotency-Key', async (_, fault) => {
  const { client, requests } = await scripted([fault, answer(ACCEPTED)]);
  expect(await client.restart('pxt://acme:orders/web', { reason: 'Why' })).toEqual(ACCEPTED);
  await client.restart('pxt://acme:orders/web');

  const [first, repeat, next] = requests;
  expect(first).toMatchObject({
    url: '/prefix/v1/orgs/acme/dbs/orders/services/web/restart',
    body: '{"reason":"Why"}',
  });
  expect(repeat).toEqual(first);
  expect(next.headers['idempotency-key']).not.toBe(first.headers['idempotency-key']);
});

test('retries are bounded, and the error says that the write is in doubt without quoting it', async () => {
  const { client, requests } = await scripted([hangUp], { retries: 2 });
  const error = await client
    .saveSecrets('pxt://acme', { set: { A: 'value-of-a' } })
    .catch((thrown) => thrown);
  expect(requests).toHaveLength(3);
  expect(error).toMatchObject({ code: 'connection_lost', detail: expect.stringContaining('may or may not') });
  expect(inspect([error, client], { showHidden: true, depth: null })).not.toMatch(/hunter2|value-of-a/);
});

test.each([
  ['a refusal', problem(422, 'invalid'), { status: 422, code: 'invalid', detail: 'It is invalid.' }],
  [
    'a Retry-After past the deadline',
    problem(429, 'rate_limited', { 'retry-after': 3600 }),
    { code: 'rate_limited' },
  ],
  ['a redirect', answer({}, 307, { location: '/elsewhere' }), { status: 307, code: 'redirected' }],
  ['a web page', (response) => response.end('<html>'), { status: 200, code: 'unexpected_answer' }],
])('%s ends the call', async (_, step, expected) => {
  const { client, requests } = await scripted([step]);
  await expect(client.stop('pxt://acme:orders')).rejects.toMatchObject({ name: 'OutfallError', ...expected });
  expect(requests).toHaveLength(1);
});

test.each([
  ['never starts', () => {}],
  ['never ends', stall],
])('an answer that %s meets the deadline', async (_, step) => {
  const { client } = await scripted([step], { timeoutMs: 100 });
  await expect(client.me()).rejects.toMatchObject({ code: 'timed_out' });
});

test('a listing follows the cursor, and fetches no page that is not read', async () => {
  const { client, requests } = await scripted([
    answer({ items: [1, 2], next: 'a&b' }),
    answer({ items: [3, 4], next: 'c' }),
  ]);
  expect(await collect(client.secrets('pxt://acme'), 4)).toEqual([1, 2, 3, 4]);
  expect(requests.map(({ url }) => url.split('/').at(-1))).toEqual(['secrets', 'secrets?cursor=a%26b']);
});

test('what could reach another route, or is past the limit, is never sent', async () => {
  const { client, requests } = await scripted([answer(ACCEPTED)]);
  await expect(client.removeBackend('pxt://acme:orders', '..')).rejects.toMatchObject({ code: 'invalid' });
  await expect(client.revokeToken('../orgs/acme')).rejects.toMatchObject({ code: 'invalid' });
  await expect(client.delete('pxt://acme:..')).rejects.toMatchObject({
    name: 'OutfallError',
    code: 'invalid',
  });
  const set = { A: 'x'.repeat(2 ** 20) };
  await expect(client.saveSecrets('pxt://acme', { set })).rejects.toMatchObject({ code: 'too_large' });
  expect(requests).toEqual([]);
});

test.each([
  'localhost:4680',
  'ftp://example.com',
  'https://me:hunter2@example.com',
  'https://example.com?t=hunter2',
])('%s is refused as a URL', (url) =>
  expect(() => readServerUrl(url)).toThrow(/^The server's URL must start with http/),
);

test('a wait keeps to the first head, and outlasts an outage', async () => {
  const status = (head, applied) => answer({ head, applied, failures: [] });
  const { client } = await scripted(
    [
      status(5, 2),
      hangUp,
      problem(503, 'unavailable'),
      problem(429, 'rate_limited'),
      answer('Bad gateway', 502),
      status(9, 5),
    ],
    {
      retries: 0,
    },
  );
  expect(await waitUntilApplied(client)).toEqual({ position: 5, applied: true, failures: [] });
});

test("a wait ends at once with the server's own fault", async () => {
  const { client } = await scripted([
    answer({ head: 5, applied: 2, failures: [] }),
    problem(500, 'internal'),
  ]);
  await expect(waitUntilApplied(client, { timeoutMs: 2000 })).rejects.toMatchObject({
    status: 500,
    detail: 'It is internal.',
  });
});
