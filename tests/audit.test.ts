import { Verifier } from '@outfall/audit';
import { describe, expect, test } from 'vitest';
import { pathOf, typesOf, useOutfall } from './fixtures/outfall.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO';
const outfall = useOutfall();

async function exported(uri, query = '', token = outfall.token) {
  const response = await fetch(`${outfall.url}${pathOf(uri)}/audit/export${query}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  expect(response.status).toBe(200);
  return response.text();
}

async function exportedEvents(...args) {
  return (await exported(...args))
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

function verify(events, checkpoint) {
  const verifier = new Verifier(checkpoint);
  for (const event of events) verifier.add(event);
  return verifier.finish();
}

describe('history', () => {
  test('is filtered by database, key, backend, actor, type and time', async () => {
    const org = await outfall.organization('orders', 'stock');
    const token = await outfall.mint('admin', org, { name: 'deploy' });
    const first = await outfall.save(`${org}:orders`, { A: '1' });
    await outfall.settled();
    const second = await outfall.save(org, { [ENDPOINT]: 'https://tempo.example.com' }, { token });
    await outfall.settled();
    const third = await outfall.save(`${org}:orders`, { A: null });
    await outfall.settled();
    const found = async (query) =>
      (await outfall.get(org, `/events?${query}`)).items.map(({ position }) => position);
    const { time } = (await outfall.get('pxt://', `/events/${second.position}`)).event;

    expect(await found('key=A')).toEqual([third.position, first.position]);
    expect(await found(`key=${ENDPOINT.toLowerCase()}`)).toEqual([second.position]);
    expect(await found('backend=tempo')).toEqual([second.position]);
    expect(await found('backend=default')).toEqual([]);
    expect(await found('actor=deploy')).toEqual([second.position]);
    expect(await found('database=stock&type=secrets.changed')).toEqual([]);
    expect(await found('database=stock&type=restart')).toHaveLength(2);
    expect(await found(`type=outfall.secrets.changed.v1&since=${time}`)).toEqual([
      third.position,
      second.position,
    ]);
    expect(await found(`type=secrets&until=${time}&since=2d`)).toEqual([second.position, first.position]);
  });

  test.each([
    ['type=secret.change', 'No event type is called'],
    ['since=2027-02-30', 'RFC 3339'],
    ['since=2027-01-04T10:00:00', 'with its zone'],
  ])('refuses %s', async (query, cause) => {
    const { status, body } = await outfall.request('GET', `/v1/events?${query}`);
    expect([status, body.detail]).toEqual([400, expect.stringContaining(cause)]);
  });

  test('pages without a gap or a repeat while writes go on', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const expected = (await outfall.history(db)).map(({ position }) => position).reverse();
    const seen = [];
    for (let cursor = ''; cursor !== undefined;) {
      const { items, next } = await outfall.get(db, `/events?limit=2${cursor}`);
      seen.push(...items.map(({ position }) => position));
      await outfall.save(db, { A: String(seen.length) });
      cursor = next === null ? undefined : `&cursor=${next}`;
    }
    expect(seen).toEqual(expected);
  });

  test('outlives its database and its organization', async () => {
    const org = await outfall.organization('orders');
    await outfall.call('DELETE', pathOf(`${org}:orders`));
    const { position } = await outfall.save(org, { LATER: '1' });
    await outfall.call('DELETE', pathOf(org));

    const history = await outfall.history(`${org}:orders`);
    expect(typesOf(history)).toEqual(expect.arrayContaining(['database.created', 'database.deleted']));
    expect(history.map((event) => event.position)).not.toContain(position);
    expect(typesOf(await outfall.history(org))).toContain('organization.deleted');
  });

  test('shows an event with its effects, and an effect with its causes', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const { position } = await outfall.save(db, { A: '1' });
    await outfall.settled();

    const { effects } = await outfall.get('pxt://', `/events/${position}`);
    expect(typesOf(effects)).toEqual([
      'backends.resolved',
      'config.published',
      'restart.sent',
      'restart.completed',
    ]);
    const { causes } = await outfall.get('pxt://', `/events/${effects[2].position}`);
    expect(causes.map((cause) => cause.position)).toEqual([position]);
  });
});

test('reads as of a position or a time, and compares two', async () => {
  const org = await outfall.organization('orders');
  const db = `${org}:orders`;
  const first = await outfall.save(org, { [ENDPOINT]: 'https://one.example.com', BACK: 'same' });
  await outfall.settled();
  const { time } = (await outfall.get('pxt://', `/events/${first.position}`)).event;
  await outfall.save(org, { BACK: 'other' });
  await outfall.save(org, { BACK: 'same' });
  await outfall.save(db, { [ENDPOINT]: 'https://two.example.com', NEW: '1' });

  for (const at of [first.position, time]) {
    expect((await outfall.get(db, `/secrets?at=${at}`)).items.map(({ key }) => key)).toEqual([
      'BACK',
      ENDPOINT,
    ]);
    expect(JSON.stringify(await outfall.get(db, `/config?at=${at}`))).toContain('one.example.com');
  }
  const diff = await outfall.get(db, `/diff?from=${first.position}`);
  expect(diff.keys).toEqual([
    { key: 'NEW', before: null, after: { scope: 'db' } },
    {
      key: ENDPOINT,
      before: { scope: 'org', setting: 'https://one.example.com' },
      after: { scope: 'db', setting: 'https://two.example.com' },
    },
  ]);
  expect(diff.backends.map(({ name }) => name)).toEqual(['TEMPO']);
  expect((await outfall.get(db, '/diff?from=2d')).keys.map(({ key }) => key)).toEqual([
    'BACK',
    'NEW',
    ENDPOINT,
  ]);
  expect((await outfall.request('GET', `${pathOf(db)}/backends?at=2020-01-01`)).body.detail).toContain(
    'did not exist',
  );
  expect((await outfall.request('GET', `${pathOf(db)}/backends?at=99999999`)).body.detail).toContain(
    'not reached',
  );
});

test('why and destinations answer from what the pods ran, not from what was saved', async () => {
  const org = await outfall.organization('orders');
  const db = `${org}:orders`;
  const token = await outfall.mint('admin', org, { name: 'deploy' });
  const first = await outfall.save(
    org,
    { [ENDPOINT]: 'https://one.example.com' },
    { token, reason: 'Trial' },
  );
  await outfall.settled();
  await outfall.save(db, { UNRELATED: '1' });
  await outfall.settled();
  await outfall.save(db, { [ENDPOINT]: 'https://never-ran.example.com' }, { apply: 'manual' });
  const second = await outfall.save(db, { [ENDPOINT]: 'https://two.example.com:8443' }, { apply: 'manual' });
  await outfall.settled();
  const setBy = { position: first.position, actor: 'token:deploy', reason: 'Trial' };
  expect((await outfall.get(db, '/why')).keys).toMatchObject([
    { key: ENDPOINT, scope: 'org', setBy },
    { key: 'UNRELATED' },
  ]);

  const restart = await outfall.post(db, '/restart');
  await outfall.settled();

  expect((await outfall.get(db, '/why')).causes.map(({ position }) => position)).toEqual([restart.position]);
  const { items } = await outfall.get(db, '/audit/destinations');
  expect(items).toMatchObject([
    {
      host: 'one.example.com',
      backend: 'TEMPO',
      workload: db,
      confirmed: true,
      setBy,
      to: expect.any(String),
    },
    { host: 'two.example.com:8443', to: null, setBy: { position: second.position, actor: 'operator' } },
  ]);
  expect(items[1].from <= items[0].to).toBe(true);
  const later = new Date(Date.parse(items[0].to) + 1).toISOString();
  expect((await outfall.get(db, `/audit/destinations?since=${later}`)).items).toEqual([
    { ...items[1], from: null, setBy: undefined },
  ]);
  expect((await outfall.get(db, `/audit/destinations?since=${items[1].from}`)).items[1]).toEqual(items[1]);
});

describe('an export', () => {
  test('verifies offline, to the same checkpoint as the live log', async () => {
    const org = await outfall.organization('orders', 'stock');
    await outfall.save(org, { A: '1' });
    await outfall.save(`${org}:stock`, { A: '2' });
    await outfall.save(`${org}:orders`, { A: '3' });
    await outfall.settled();

    for (const uri of ['pxt://', org, `${org}:orders`]) {
      const checkpoint = await outfall.get(uri, '/audit/checkpoint');
      expect(verify(await exportedEvents(uri))).toMatchObject({
        ok: true,
        partial: uri !== 'pxt://',
        checkpoint,
      });
    }
    expect(verify(await exportedEvents(org, '?type=restart.sent'))).toMatchObject({
      ok: true,
      partial: true,
    });
  });

  test('that was edited, cut, reordered or truncated names its first bad event', async () => {
    await outfall.organization('orders', 'stock');
    const events = await exportedEvents('pxt://');
    const { checkpoint } = verify(events);
    const firstBad = (tampered) => verify(tampered, checkpoint).firstBad;

    expect(firstBad(events)).toBeUndefined();
    for (const edit of [{ actor: 'someone' }, { data: {} }, { id: 'x' }, { epoch: 2 }, { extra: 1 }]) {
      expect(firstBad(events.with(4, { ...events[4], ...edit }))).toEqual({
        position: 5,
        problem: expect.stringContaining('edited'),
      });
    }
    expect(firstBad(events.toSpliced(4, 1)).position).toBe(5);
    expect(firstBad(events.toSpliced(4, 2, events[5], events[4])).position).toBe(5);
    expect(firstBad(events.slice(0, -1))).toEqual({
      position: events.length,
      problem: expect.stringContaining('truncated'),
    });
  });

  test('as CSV holds no formula', async () => {
    const org = await outfall.organization();
    await outfall.save(org, { A: '1' }, { reason: ' =HYPERLINK("x"),é' });

    const [header, , saved] = (await exported(org, '?format=csv')).split('\r\n');

    expect(header).toContain('"position","time","actor"');
    expect(saved).toContain(`"A","' =HYPERLINK(""x""),é"`);
  });
});

test("a database's token reads nothing of a sibling", async () => {
  const org = await outfall.organization('orders', 'hidden-sibling');
  const [db, sibling] = [`${org}:orders`, `${org}:hidden-sibling`];
  const token = await outfall.mint('admin', db);
  const shared = await outfall.save(org, { SHARED: '1' });
  const hidden = await outfall.save(sibling, {
    SHARED: '2',
    HIDDEN_KEY: '1',
    [ENDPOINT]: 'https://hidden.example.com',
  });
  await outfall.settled();

  const answers = [await exported(db, '', token), await exported(db, '?format=csv', token)];
  for (const path of [
    '/events',
    '/diff?from=1h&to=0s',
    `/diff?from=${shared.position}`,
    '/why',
    '/audit/destinations',
    '/secrets/SHARED/where',
    '/rollouts',
    '/status',
  ]) {
    answers.push(
      JSON.stringify((await outfall.request('GET', pathOf(db) + path, undefined, { token })).body),
    );
  }
  const detail = await outfall.get('pxt://', `/events/${shared.position}`, { token });
  expect(detail.effects.length).toBeGreaterThan(0);
  expect(answers.join() + JSON.stringify(detail)).not.toMatch(/hidden/i);

  const refused = await Promise.all([
    outfall.request('GET', `/v1/events/${hidden.position}`, undefined, { token }),
    outfall.request('GET', `/v1/rollouts/${shared.position}`, undefined, { token }),
    outfall.request('POST', `${pathOf(db)}/revert`, { position: hidden.position }, { token }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([404, 404, 404]);
  expect((await outfall.get(db, '/events?database=hidden-sibling', { token })).items).toEqual([]);
});
