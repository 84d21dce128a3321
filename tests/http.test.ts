import { randomUUID } from 'node:crypto';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { pathOf, useOutfall } from './fixtures/outfall.ts';
import { startReceiver } from './fixtures/receiver.ts';
import { send, tour } from './fixtures/tour.ts';

const KIB = 1024;

const outfall = useOutfall({ env: { NODE_OPTIONS: '--max-old-space-size=256' } });

const patch = (uri, body, options) => outfall.request('PATCH', `${pathOf(uri)}/secrets`, body, options);
const keysOf = (count, key, value) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [key(index), value]));

async function sendBytes(uri, body) {
  const headers = { authorization: `Bearer ${outfall.token}` };
  const response = await fetch(`${outfall.url}${pathOf(uri)}/secrets`, { method: 'PATCH', headers, body });
  return { status: response.status, headers: response.headers, body: await response.json() };
}

async function expectRefusal(send, status, code, detail) {
  const { head } = await outfall.settled();
  const answer = await send();
  expect(answer.body).toMatchObject({ status, code, detail: expect.stringContaining(detail) });
  expect([answer.status, answer.headers.get('content-type')]).toEqual([
    status,
    'application/problem+json; charset=utf-8',
  ]);
  expect((await outfall.settled()).head).toBe(head);
}

describe('a limit takes what is at it, and refuses what is past it without storing anything', () => {
  test.each([
    ['a key', (over) => ({ ['K'.repeat(256 + over)]: 'v' }), '256 characters'],
    ['a value', (over) => ({ K: 'v'.repeat(64 * KIB + over) }), '64 KiB'],
    ['a value, in bytes', (over) => ({ K: 'é'.repeat(32 * KIB) + 'v'.repeat(over) }), '64 KiB'],
    ['keys in one save', (over) => keysOf(1000 + over, (n) => `K${n}`, 'v'), '1000 keys'],
    [
      'bytes in one save',
      (over) => ({ ...keysOf(4, (n) => `K${n}`, 'v'.repeat(64 * KIB)), LAST: 'v'.repeat(over) }),
      '256 KiB',
    ],
    [
      'backends',
      (over) => keysOf(10 + over, (n) => `OTEL_EXPORTER_OTLP_ENDPOINT__B${n}`, 'https://b.example.com'),
      '10 backends',
    ],
    [
      "a backend's name",
      (over) => ({ [`OTEL_EXPORTER_OTLP_ENDPOINT__${'B'.repeat(32 + over)}`]: 'https://b.example.com' }),
      '32',
    ],
  ])('%s', async (_, set, limit) => {
    const db = `${await outfall.organization('orders')}:orders`;
    const { head } = await outfall.settled();

    const { status, body } = await patch(db, { set: { ...set(1) } });
    expect([status, body.detail]).toEqual([422, expect.stringContaining(limit)]);
    expect((await outfall.settled()).head).toBe(head);

    await outfall.save(db, set(0));
    expect(await outfall.restarts(db)).toEqual([1]);
  });

  test("a scope's keys and bytes, over several saves", async () => {
    const org = await outfall.organization();
    await outfall.save(
      org,
      keysOf(996, (n) => `EMPTY_${n}`, ''),
    );
    await outfall.save(
      org,
      keysOf(4, (n) => `FULL_${n}`, 'v'.repeat(64 * KIB)),
    );

    await expectRefusal(() => patch(org, { set: { MORE: '' } }), 422, 'limit_exceeded', '1000 keys');
    await expectRefusal(() => patch(org, { set: { EMPTY_0: 'v' } }), 422, 'limit_exceeded', '256 KiB');
    expect((await outfall.save(org, { FULL_0: null, MORE: 'v'.repeat(64 * KIB) })).recorded).toBe(true);
  });

  test('a name, which is read in any letter case', async () => {
    const name = 'N'.repeat(29);
    let uri = 'pxt://';
    for (const [suffix, separator] of [
      ['/orgs', ''],
      ['/dbs', ':'],
      ['/services', '/'],
    ]) {
      const create = (text) => outfall.request('POST', pathOf(uri) + suffix, { name: text });
      await expectRefusal(() => create(`${name}n`), 422, 'limit_exceeded', '29 characters');
      for (const bad of ['', '-a', 'a-', 'a_b', '..', 'a\n', '\u212a']) {
        expect((await create(bad)).body.code, bad).toBe('invalid');
      }
      expect((await create(name)).body.uri).toBe(uri + separator + name.toLowerCase());
      await expectRefusal(() => create(name.toLowerCase()), 409, 'already_exists', 'exists already');
      uri += separator + name.toLowerCase();
    }
    expect((await outfall.call('GET', `/v1/orgs/${name}/dbs/${name}/services/${name}`)).uri).toBe(uri);
    await expectRefusal(() => outfall.request('GET', `/v1/orgs/${name}n`), 422, 'limit_exceeded', '29');
  });

  test('a body', async () => {
    const org = await outfall.organization();
    const body = (bytes) => '{"set":{"A":"1"}}'.padEnd(bytes);

    await expectRefusal(() => sendBytes(org, body(KIB * KIB + 1)), 413, 'too_large', '1 MiB');
    expect((await sendBytes(org, body(KIB * KIB))).body.changed).toEqual(['A']);
  });

  test('a revision', async () => {
    const org = await outfall.organization();
    const set = keysOf(2, (n) => `OTEL_EXPORTER_OTLP_HEADERS__B${n}`, `k=${'v'.repeat(60 * KIB)}`);

    await expectRefusal(() => patch(org, { set }), 422, 'limit_exceeded', '1 MiB');
  });
});

describe('bad input is refused with its cause, and stores nothing', () => {
  test.each([
    ['an unknown field', '{"set":{"A":"1"},"sett":{}}', 400, 'unknown field "sett"'],
    ['a value that is no text', '{"set":{"A":"1","B":2}}', 400, '"set.B"'],
    ['a null value', '{"set":{"A":null}}', 400, '"set.A"'],
    ['an unknown choice', '{"set":{"A":"1"},"apply":"later"}', 400, '"apply"'],
    ['a reason of two lines', '{"set":{"A":"1"},"reason":"a\\nb"}', 400, 'one line'],
    ['a list', '[]', 400, 'JSON object'],
    ['no body', '', 400, 'JSON object'],
    ['cut JSON', '{"set":{"A":"1"', 400, 'not valid JSON'],
    ['a __proto__', '{"set":{"__proto__":"1"}}', 400, '__proto__'],
    ['Latin-1', Buffer.from('{"set":{"A":"é"}}', 'latin1'), 400, 'UTF-8'],
    ['a NUL', '{"set":{"A":"1","B":"\\u0000"}}', 422, 'NUL'],
    ['half a character', '{"set":{"A":"\\ud83d"}}', 422, 'Unicode'],
    ['a bad key', '{"set":{"A":"1","1B":"1"}}', 422, '"1B"'],
    ['a reserved key', '{"set":{"pixeltable_home":"1"}}', 422, 'PIXELTABLE_'],
    ['a key that is set and unset', '{"set":{"A":"1"},"unset":["A"]}', 422, 'twice'],
    [
      'one bad backend key among good ones',
      '{"set":{"A":"1","OTEL_TRACES_SAMPLER_ARG":"2"}}',
      422,
      'SAMPLER_ARG',
    ],
  ])('%s', async (_, bytes, status, detail) => {
    const org = await outfall.organization();
    await expectRefusal(
      () => sendBytes(org, bytes),
      status,
      status === 400 ? 'malformed' : 'invalid',
      detail,
    );
  });

  test.each([
    ['/v1/orgs?limit=0', 400, '1 to 1000'],
    ['/v1/orgs?limit=1001', 400, '1 to 1000'],
    ['/v1/orgs?limit=1e1', 400, '1 to 1000'],
    ['/v1/orgs?limit=1&limit=2', 400, '"limit"'],
    ['/v1/orgs?cursor=%00', 400, '"cursor"'],
    ['/v1/orgs?page=2', 400, 'unknown field "page"'],
    ['/v1/orgs/%E0%A4', 400, 'url'],
    ['/v1/nothing', 404, '/openapi.json'],
  ])('GET %s', (path, status, detail) =>
    expectRefusal(
      () => outfall.request('GET', path),
      status,
      status === 400 ? 'malformed' : 'not_found',
      detail,
    ),
  );

  test('no text, wherever it is put, makes the server fail or a worker stick', async () => {
    const org = await outfall.organization('orders');
    const db = pathOf(`${org}:orders`);
    const odd = fc.constantFrom(
      '\0',
      '\ud83d',
      '\udc00',
      '😀',
      '\u2028',
      '%00',
      '%ff',
      "'",
      '"',
      '\\',
      '$1',
      '\ufeff',
    );
    const text = fc
      .array(fc.oneof(odd, fc.string({ maxLength: 30 })), { maxLength: 3 })
      .map((all) => all.join(''));
    const requestsWith = (it) => {
      const inPath = encodeURIComponent(it.toWellFormed());
      return [
        ['PATCH', `${db}/secrets`, { set: { A: it }, reason: it }],
        ['PATCH', `${db}/secrets`, { set: { [it]: '1' }, unset: [it] }],
        ['PATCH', `${db}/secrets`, { set: { OTEL_EXPORTER_OTLP_HEADERS: `${it}=1,k=${it}` } }],
        ['PATCH', `${db}/secrets`, { set: { OTEL_EXPORTER_OTLP_ENDPOINT: `https://a.example.com/${it}` } }],
        ['PUT', `${db}/project`, { endpoint: `https://b.example.com/${it}` }],
        ['PUT', `${db}/project`, { protocol: it }],
        ['PUT', `${db}/backends/x${inPath}`, { provider: 'honeycomb', region: 'us', fields: { [it]: it } }],
        ['DELETE', `${db}/backends/x${inPath}`],
        ['POST', '/v1/tokens', { name: it, owner: it, role: 'viewer', scope: org }],
        ['GET', `/v1/tokens?scope=${inPath}&cursor=${inPath}`],
        ['DELETE', `/v1/tokens/x${inPath}`],
        ['GET', `/v1/rollouts/1${inPath}`],
      ];
    };

    await fc.assert(
      fc.property(text, async (it) => {
        const answers = await Promise.all(requestsWith(it).map((request) => outfall.request(...request)));
        expect(answers.filter(({ status }) => status >= 500)).toEqual([]);
      }),
      { seed: 1, numRuns: 60, examples: [['\0'], ['\ud83d'], ['%00']] },
    );
    expect(await outfall.settled()).toMatchObject({ failures: [] });
  });
});

test('any key and any text reach the application as they were saved', async () => {
  const db = `${await outfall.organization('orders')}:orders`;
  const values = {
    constructor: '\ufeff starts with a mark ',
    toString: 'line\r\nbreak\n',
    lower: `\${env:HOME} $$ "\\u0041" 😀`,
    LOWER: 'another key',
  };

  await outfall.save(db, values);

  expect(Object.entries((await outfall.pod(db)).env)).toEqual(expect.arrayContaining(Object.entries(values)));
});

describe('If-Match', () => {
  const etagOf = async (uri) => (await outfall.request('GET', `${pathOf(uri)}/secrets`)).headers.get('etag');
  const saveIf = (uri, tag) => patch(uri, { set: { A: randomUUID() } }, { headers: { 'if-match': tag } });

  test("goes stale with the scope's own changes and those it inherits, and not with a sibling's", async () => {
    const org = await outfall.organization('orders', 'stock');
    const db = `${org}:orders`;
    const first = await etagOf(db);

    await outfall.save(`${org}:stock`, { A: '1' });
    const second = (await saveIf(db, first)).headers.get('etag');
    expect(await etagOf(db)).toBe(second);
    await expectRefusal(() => saveIf(db, first), 412, 'stale_version', 'Read it again');

    await outfall.save(org, { B: '1' });
    await expectRefusal(() => saveIf(db, second), 412, 'stale_version', 'Read it again');
  });

  test('is read weak, bare, in a list or as a star, and never ignored', async () => {
    const org = await outfall.organization();
    for (const write of [(tag) => `W/${tag}`, (tag) => tag.slice(1, -1), (tag) => `"0", ${tag}`, () => '*']) {
      expect((await saveIf(org, write(await etagOf(org)))).status).toBe(200);
    }
    for (const tag of ['"abc"', ''])
      await expectRefusal(() => saveIf(org, tag), 412, 'stale_version', 'ETag');
  });

  test('lets exactly one of several racing saves through', async () => {
    const org = await outfall.organization();
    const tag = await etagOf(org);

    const answers = await Promise.all(Array.from({ length: 8 }, () => saveIf(org, tag)));

    expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(412)]);
  });
});

describe('Idempotency-Key', () => {
  const keyed = (token) => ({ token, headers: { 'idempotency-key': randomUUID() } });

  test('gives a repeat the first answer, and does not undo what came between', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const options = keyed();
    const first = await patch(db, { set: { A: 'first', B: '1' } }, options);
    await outfall.save(db, { A: 'between' });

    const repeat = await patch(db, { set: { B: '1', A: 'first' } }, options);

    expect([repeat.body, repeat.headers.get('etag')]).toEqual([first.body, first.headers.get('etag')]);
    expect((await outfall.pod(db)).env.A).toBe('between');
  });

  test('keeps a save that changed nothing from changing something when it is repeated', async () => {
    const org = await outfall.organization();
    const options = keyed();
    const first = await patch(org, { unset: ['A'] }, options);
    await outfall.save(org, { A: '1' });

    expect((await patch(org, { unset: ['A'] }, options)).body).toEqual(first.body);
    expect((await outfall.get(org, '/secrets')).items).toHaveLength(1);
  });

  test('is refused for another request, and is free again after a faulty one and for another token', async () => {
    const org = await outfall.organization('orders');
    const options = keyed();
    expect((await patch(org, { set: { OUTFALL_A: '1' } }, options)).status).toBe(422);
    expect((await patch(org, { set: { A: '1' } }, options)).status).toBe(200);

    for (const [uri, value] of [
      [org, '2'],
      [`${org}:orders`, '1'],
    ]) {
      await expectRefusal(
        () => patch(uri, { set: { A: value } }, options),
        409,
        'idempotency_key_reused',
        'another',
      );
    }
    const token = await outfall.mint('admin', org);
    expect((await patch(org, { set: { A: '2' } }, { ...options, token })).body.recorded).toBe(true);
  });

  test('keeps a refused write from happening when a late copy of it arrives', async () => {
    const org = await outfall.organization();
    const [ofDatabase, ofOrganization] = [keyed(), keyed()];
    const deletions = async () => [
      (await outfall.request('DELETE', pathOf(`${org}:orders`), undefined, ofDatabase)).body,
      (await outfall.request('DELETE', '/v1/orgs/late', undefined, ofOrganization)).body,
    ];
    const first = await deletions();
    await outfall.post(org, '/dbs', { name: 'orders' });
    await outfall.call('POST', '/v1/orgs', { name: 'late' });

    expect(await deletions()).toEqual(first);
    expect(first).toMatchObject([{ code: 'not_found' }, { code: 'not_found' }]);
    await Promise.all([outfall.get(`${org}:orders`), outfall.get('pxt://late')]);
  });

  test('makes each kind of write happen once, however many repeats race', async () => {
    const db = 'pxt://once:orders';
    for (const request of [
      ['POST', '/v1/orgs', { name: 'once' }],
      ['POST', '/v1/orgs/once/dbs', { name: 'orders' }],
      ['POST', `${pathOf(db)}/restart`, undefined],
      ['POST', '/v1/tokens', { name: 'ci', role: 'admin', scope: db }],
      ['DELETE', pathOf(db), undefined],
    ]) {
      const options = keyed();
      const answers = await Promise.all(Array.from({ length: 5 }, () => outfall.call(...request, options)));
      expect(answers).toEqual(Array(5).fill({ ...answers[0], recorded: true }));
      if (answers[0].token) await outfall.get(db, '', { token: answers[0].token });
    }

    expect((await outfall.history('pxt://once')).filter(({ actor }) => actor === 'operator')).toHaveLength(5);
  });

  test("gives a deletion's repeat its answer, and spares the namesake", async () => {
    const org = await outfall.organization();
    const options = keyed();
    const first = await outfall.call('DELETE', pathOf(org), undefined, options);
    await outfall.call('POST', '/v1/orgs', { name: org.slice('pxt://'.length) });

    expect(await outfall.call('DELETE', pathOf(org), undefined, options)).toEqual(first);
    expect((await outfall.get(org)).uri).toBe(org);
  });
});

describe('paging', () => {
  test('gives each item of every list once, in the order of one large page', async () => {
    const org = await outfall.organization('a', 'b', 'c', 'a/x', 'a/y', 'a/z');
    await outfall.save(
      org,
      keysOf(3, (n) => `OTEL_EXPORTER_OTLP_ENDPOINT__B${n}`, 'https://b.example.com'),
    );
    for (const name of 'abc') await outfall.mint('viewer', `${org}:${name}`);
    await outfall.call('DELETE', pathOf(await outfall.organization()));
    await Promise.all([outfall.organization(), outfall.organization()]);
    await outfall.settled();

    const lists = [
      '/dbs',
      '/secrets',
      '/backends',
      '/deliveries',
      '/events',
      '/rollouts',
      '/dbs/a/services',
      '/dbs/a/events',
    ];
    for (const path of ['/v1/orgs', '/v1/tokens', ...lists.map((list) => pathOf(org) + list)]) {
      const whole = await outfall.call('GET', `${path}?limit=1000`);
      const paged = [];
      for (let cursor = ''; cursor !== undefined;) {
        const { items, next } = await outfall.call('GET', `${path}?limit=2${cursor}`);
        expect(items.length, path).toBe(next === null ? whole.items.length - paged.length : 2);
        paged.push(...items);
        cursor = next === null ? undefined : `&cursor=${encodeURIComponent(next)}`;
      }
      expect(paged.length, path).toBeGreaterThan(2);
      expect({ items: paged, next: null }, path).toEqual(whole);
    }
  });

  test("neither skips nor repeats when a page's last item is deleted", async () => {
    const org = await outfall.organization('a', 'b', 'c');
    const { next } = await outfall.get(org, '/dbs?limit=2');

    await outfall.call('DELETE', pathOf(`${org}:b`));

    expect((await outfall.get(org, `/dbs?cursor=${next}`)).items).toMatchObject([{ name: 'c' }]);
  });
});

test('every route is in the OpenAPI document, and answers as that says', async () => {
  const document = await outfall.call('GET', '/openapi.json');
  const ajv = addFormats(new Ajv2020({ strict: false })).addSchema(document, 'api');
  const sink = await startOtlpSink();
  onTestFinished(sink.close);

  let succeeded = 0;
  for await (const request of tour(outfall, {
    secret: 'v',
    sinkUrl: sink.url,
    receiverUrl: (await startReceiver()).url,
  })) {
    const { method, pattern } = request.endpoint;
    const template = pattern.replace(/:(\w+)/g, '{$1}');
    const { text, ...response } = await send(outfall, request);
    const [type] = response.headers.get('content-type').split(';');

    const { responses } = document.paths[template][method.toLowerCase()];
    const { schema } = responses[response.status < 300 ? response.status : 'default'].content[type] ?? {};
    expect(schema, `${method} ${pattern} describes no ${type}`).toBeDefined();
    if (!/[/+]json$/.test(type)) continue;
    const validate = ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"api#/')));
    validate(JSON.parse(text));
    expect(validate.errors, `${method} ${pattern}: ${text.slice(0, 300)}`).toBeNull();
    if (response.status < 300) succeeded += 1;
  }
  expect(succeeded).toBeGreaterThan(80);
});
