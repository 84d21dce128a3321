import { Parser } from '@asyncapi/parser';
import { OutfallClient } from '@outfall/client';
import { CHANGE_SCHEMAS, EFFECT_SCHEMAS } from '@outfall/domain';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, Outfall, pathOf, typesOf, useOutfall } from './fixtures/outfall.ts';
import { metric, openStream, positionsOf } from './fixtures/stream.ts';

const outfall = useOutfall();

async function untilItHas(stream, uri) {
  await outfall.settled();
  const history = await outfall.history(uri);
  await eventually(() => expect(stream.events).toEqual(history));
}

test('a stream from the beginning is the history, and then what follows', async () => {
  const org = await outfall.organization('orders', 'billing');
  const scopes = ['pxt://', org, `${org}:orders`];
  const streams = await Promise.all(scopes.map((uri) => openStream(outfall, uri, '?after=0')));

  await Promise.all(Array.from({ length: 150 }, (_, n) => outfall.save(`${org}:orders`, { N: `${n}` })));
  await outfall.save(org, { REGION: 'eu' });

  for (const [index, uri] of scopes.entries()) await untilItHas(streams[index], uri);
  expect(streams[0].headers['content-type']).toBe('text/event-stream');
  expect(streams[0].ids).toEqual(positionsOf(streams[0].events).map(String));

  const late = await openStream(outfall, org, '?after=0&follow=false');
  await late.closed;
  expect(late.events).toEqual(streams[1].events);
  expect(late.end.code).toBe('complete');
});

test('a reader that starts from now and is cut off at once resumes without a gap', async () => {
  const org = await outfall.organization();
  await outfall.save(org, { EARLIER: '1' });
  const first = await openStream(outfall, org);
  const [, id] = await eventually(() => /^id: (.+)\n/m.exec(first.text) ?? expect.fail('No id yet'));
  first.close();
  const { position } = await outfall.save(org, { MEANWHILE: '1' });

  const second = await openStream(outfall, org, '?after=0', { headers: { 'last-event-id': id } });

  await eventually(() => expect(positionsOf(second.events)).toEqual([position]));
  expect(first.events).toEqual([]);
});

test("live readers get what the history's filters find", async () => {
  const org = await outfall.organization('orders', 'billing');
  const { head } = await outfall.get(org, '/status');
  const filters = [
    'key=REGION',
    'backend=tempo',
    'type=restart',
    'database=billing',
    'actor=operator&since=1h',
  ];
  const streams = await Promise.all(filters.map((filter) => openStream(outfall, org, `?${filter}`)));
  const past = await openStream(outfall, org, '?until=1h');

  await outfall.save(org, { REGION: 'eu' });
  await outfall.save(`${org}:billing`, { OTEL_TRACES_SAMPLER_ARG__TEMPO: '0.5' });
  await outfall.settled();

  for (const [index, filter] of filters.entries()) {
    const { items } = await outfall.get(org, `/events?${filter}`);
    const expected = items.filter(({ position }) => position > head).reverse();
    expect(expected).not.toEqual([]);
    await eventually(() => expect(streams[index].events).toEqual(expected));
  }
  expect(past.events).toEqual([]);
});

test("a database's token streams nothing of a sibling", async () => {
  const org = await outfall.organization('orders', 'sibling');
  const token = await outfall.mint('viewer', `${org}:orders`);
  await outfall.save(`${org}:orders`, { OVERRIDDEN: 'own' });
  const live = await openStream(outfall, `${org}:orders`, '?after=0', { token });
  const prying = await openStream(outfall, `${org}:orders`, '?after=0&database=sibling', { token });

  await outfall.save(`${org}:sibling`, { SIBLING_KEY: '1' });
  await outfall.mint('admin', `${org}:sibling`);
  await outfall.save(org, { OVERRIDDEN: 'shared' }, { reason: 'reaches only the sibling' });
  await outfall.save(org, { INHERITED: '1' });

  await untilItHas(live, `${org}:orders`);
  expect(live.text).toContain('INHERITED');
  expect(live.text).not.toMatch(/sibling/i);
  expect(prying.events).toEqual([]);
  const others = [`${org}:sibling`, `${org}:absent`, org, 'pxt://'];
  const refused = await Promise.all(others.map((uri) => openStream(outfall, uri, '', { token })));
  expect(refused.map(({ status }) => status)).toEqual([404, 404, 403, 403]);
});

test.for(['pxt://', 'an organization'])(
  'revoking a token of %s ends its stream, and no other',
  async (scope) => {
    const org = await outfall.organization();
    const uri = scope === 'pxt://' ? scope : org;
    const { id, token } = await outfall.call('POST', '/v1/tokens', { name: 'a', role: 'viewer', scope: uri });
    const revoked = await openStream(outfall, org, '', { token });
    const other = await openStream(outfall, org, '?after=0', { token: await outfall.mint('viewer', uri) });

    await outfall.call('DELETE', `/v1/tokens/${id}`);
    await revoked.closed;

    expect(revoked.end.code).toBe('unauthenticated');
    await outfall.save(org, { LATER: '1' });
    await untilItHas(other, org);
  },
);

test('a stream ends when its token expires', async () => {
  const org = await outfall.organization();
  // On a busy machine, a short life may be over before the stream is open.
  let lifeMs = 500;
  const stream = await eventually(async () => {
    lifeMs *= 2;
    const token = await outfall.mint('viewer', org, {
      expiresAt: new Date(Date.now() + lifeMs).toISOString(),
    });
    const opened = await openStream(outfall, org, '', { token });
    expect(opened.status).toBe(200);
    return opened;
  });
  await stream.closed;
  expect(stream.end.code).toBe('unauthenticated');
});

test('deleting a scope ends its streams, and whoever outlives it sees the deletion', async () => {
  const org = await outfall.organization('orders', 'billing');
  const own = await openStream(outfall, `${org}:orders`, '', {
    token: await outfall.mint('viewer', `${org}:orders`),
  });
  const outside = await openStream(outfall, `${org}:orders`);
  const sibling = await openStream(outfall, `${org}:billing`);

  await outfall.call('DELETE', pathOf(`${org}:orders`));
  await Promise.all([own.closed, outside.closed]);
  expect([own.end.code, outside.end.code, sibling.end]).toEqual(['unauthenticated', 'not_found', undefined]);
  expect(typesOf(outside.events)).toContain('database.deleted');

  await outfall.call('DELETE', pathOf(org));
  await sibling.closed;
  expect(sibling.end.code).toBe('not_found');
  expect(typesOf(sibling.events)).toContain('organization.deleted');
});

test.for([
  ['?after=999999999', {}, 409, 'has not reached position 999999999'],
  ['?after=-1', {}, 400, 'whole number'],
  ['?epoch=1', {}, 400, 'goes with "after"'],
  ['?type=secret.changed', {}, 400, 'No event type'],
  ['', { 'last-event-id': 'abc' }, 400, 'Last-Event-ID must be'],
])('refuses %s %o', async ([query, headers, status, detail]) => {
  const answer = await outfall.request('GET', `/v1/events/stream${query}`, undefined, { headers });
  expect(answer).toMatchObject({ status, body: { detail: expect.stringContaining(detail) } });
});

test('a token has at most 50 streams, and gets a closed one back', async () => {
  const org = await outfall.organization();
  const token = await outfall.mint('viewer', org);
  const streams = await Promise.all(
    Array.from({ length: 55 }, () => openStream(outfall, org, '', { token })),
  );
  const open = streams.filter(({ status }) => status === 200);
  expect(open).toHaveLength(50);
  expect(streams.filter(({ status }) => status === 429)).toHaveLength(5);

  open[0].close();
  await eventually(async () => expect((await openStream(outfall, org, '', { token })).status).toBe(200));
});

test('500 readers, each with filters of its own, share one read of an event', async () => {
  const [busy, idle] = [await outfall.organization(), await outfall.organization('orders')];
  const readers = [];
  for (let n = 0; n < 500; n += 50) {
    const open = (_, k) => openStream(outfall, k < 40 ? busy : `${idle}:orders`, `?since=${1 + n + k}h`);
    readers.push(...(await Promise.all(Array.from({ length: 50 }, open))));
  }
  const live = readers.filter((_, index) => index % 50 < 40);
  async function readsForOneEvent() {
    const before = await metric(outfall, 'outfall_stream_reads_total');
    const { position } = await outfall.save(busy, { N: `${before}` });
    await eventually(() =>
      expect(live.every(({ events }) => events.at(-1)?.position === position)).toBe(true),
    );
    return (await metric(outfall, 'outfall_stream_reads_total')) - before;
  }

  // The first events may find some still on their way to the end of the log.
  await eventually(async () => expect(await readsForOneEvent()).toBe(1));
});

/** About 250 kB an event, and more in all than the kernel buffers for a socket. */
async function floodedOrganization(server) {
  const { uri: org } = await server.call('POST', '/v1/orgs', { name: 'acme' });
  const keys = Array.from({ length: 900 }, (_, n) => `K${n}_${'X'.repeat(240)}`);
  for (let n = 0; n < 20; n++) {
    await server.save(org, Object.fromEntries(keys.map((key) => [key, ''])));
    await server.save(org, Object.fromEntries(keys.map((key) => [key, null])));
  }
  return org;
}

test('a reader that stops reading is read for only when it goes on, and holds up neither a revocation nor a stop', async () => {
  const server = await Outfall.start({ groups: [['api']] });
  onTestFinished(() => server.stop('SIGKILL'));
  const org = await floodedOrganization(server);
  const slow = await openStream(server, org, '?after=0', { paused: true });
  const { id, token } = await server.call('POST', '/v1/tokens', { name: 'a', role: 'viewer', scope: org });
  await openStream(server, org, '?after=0', { token, paused: true });
  await openStream(server, org, '?after=0', { paused: true });
  const quick = await openStream(server, org);

  const { position } = await server.call('DELETE', `/v1/tokens/${id}`);
  await eventually(async () => expect(await metric(server, 'outfall_streams')).toBe(3));
  await eventually(() => expect(positionsOf(quick.events)).toEqual([position]));
  const reads = await metric(server, 'outfall_stream_reads_total');

  slow.read();
  await eventually(() =>
    expect(positionsOf(slow.events)).toEqual(Array.from({ length: position }, (_, n) => n + 1)),
  );
  expect(await metric(server, 'outfall_stream_reads_total')).toBeGreaterThan(reads);

  expect(await server.stop()).toEqual([0]);
  await quick.closed;
  expect(quick.end.code).toBe('unavailable');
});

test("the client follows through a server's restart, and fails once its token is revoked", async () => {
  const server = await Outfall.start({ groups: [['api']] });
  onTestFinished(() => server.stop('SIGKILL'));
  const { uri: org } = await server.call('POST', '/v1/orgs', { name: 'acme' });
  const { id, token } = await server.call('POST', '/v1/tokens', { name: 'a', role: 'viewer', scope: org });
  const messages = [];
  const following = (async () => {
    for await (const message of new OutfallClient({ url: server.url, token }).follow(org, {
      type: 'secrets',
    }))
      messages.push(message);
  })().catch((error) => error);
  await eventually(() => expect(messages).toHaveLength(1));

  await server.stop('SIGKILL');
  await server.resume();
  const saves = [await server.save(org, { A: '1' }), await server.save(org, { A: '2' })];
  await eventually(() =>
    expect(positionsOf(messages.flatMap(({ event }) => event ?? []))).toEqual(positionsOf(saves)),
  );

  await server.call('DELETE', `/v1/tokens/${id}`);
  expect(await following).toMatchObject({ code: 'unauthenticated' });
});

test('the official parser accepts the AsyncAPI document, which has every event type', async () => {
  const text = await (await fetch(`${outfall.url}/asyncapi.json`)).text();
  const { document, diagnostics } = await new Parser().parse(text);

  expect(diagnostics.map(({ message, path }) => `${path.join('.')}: ${message}`)).toEqual([]);
  const namesOn = (id) =>
    document
      .channels()
      .get(id)
      .messages()
      .map((message) => message.name());
  expect(namesOn('changes')).toEqual(Object.keys(CHANGE_SCHEMAS));
  expect(namesOn('effects')).toEqual(Object.keys(EFFECT_SCHEMAS));
  const saved = document.components().messages().get('outfall.secrets.changed.v1').payload();
  expect(saved.properties().data.required()).toContain('unset');
});
