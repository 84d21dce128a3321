import { PXT_OPERATIONS } from '@outfall/api';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  ENDPOINTS,
  OPEN_PATHS,
  PXT,
  PXT_CALLS,
  pathAt,
  pxtBody,
  sendPxt,
  sessionOf,
} from './fixtures/endpoints.ts';
import { eventually, pathOf, useOutfall } from './fixtures/outfall.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO';
const HEADERS = 'OTEL_EXPORTER_OTLP_HEADERS__TEMPO';

const outfall = useOutfall({
  env: {
    OUTFALL_LOG_LEVEL: 'debug',
    OUTFALL_RATE_LIMIT: '100000',
    OUTFALL_EGRESS_ALLOW: '127.0.0.1,*.listed.internal',
  },
});

const denialsIn = async (uri) =>
  (await outfall.history(uri)).filter(({ type }) => type === 'outfall.access.denied.v1');

describe('every route', () => {
  const OWN = 'pxt://home:own/web';
  const TARGETS = {
    own: OWN,
    sibling: 'pxt://home:sibling/sibling-web',
    missingSibling: 'pxt://home:absent/absent-web',
    stranger: 'pxt://stranger:stranger-db/stranger-web',
    missingStranger: 'pxt://nobody:nobody-db/nobody-web',
  };
  const HOLDERS = [
    ['operator', 'pxt://'],
    ['viewer', 'pxt://'],
    ['admin', 'pxt://home'],
    ['viewer', 'pxt://home'],
    ['admin', 'pxt://home:own'],
    ['viewer', 'pxt://home:own'],
  ];
  const POWER = { viewer: 0, admin: 1, operator: 2 };
  const PASSED = 400;

  /** No route has this parameter. So a request that passes the gate is refused as malformed, and does nothing. */
  const knock = (endpoint, target, options) =>
    outfall.request(endpoint.method, `${pathAt(endpoint, target)}?knock=1`, undefined, options);

  function expectedStatus([role, scope], { place, role: needed }, target) {
    const inScope = POWER[role] >= POWER[needed] ? PASSED : 403;
    if (scope === 'pxt://' || place === 'caller') return inScope;
    if (place === 'fleet') return 403;
    if (!target.startsWith('pxt://home:')) return 404;
    if (scope === 'pxt://home') return inScope;
    if (place === 'organization') return 403;
    return target === OWN ? inScope : 404;
  }

  beforeAll(async () => {
    for (const name of ['home', 'stranger']) await outfall.call('POST', '/v1/orgs', { name });
    for (const uri of [OWN, TARGETS.sibling, TARGETS.stranger]) {
      const [, org, database, service] = /^(.*):(.*)\/(.*)$/.exec(uri);
      await outfall.post(org, '/dbs', { name: database });
      await outfall.post(`${org}:${database}`, '/services', { name: service });
      await outfall.save(`${org}:${database}`, { [`OF_${database.replace('-', '_')}`]: '1' });
      await outfall.mint('viewer', `${org}:${database}`, { name: `for-${database}` });
    }
    await outfall.save('pxt://home', { INHERITED: '1' });
    await outfall.settled();
  });

  test('that the server mounts is tested here, or is known to need no token', async () => {
    const { paths } = await outfall.call('GET', '/openapi.json');
    const described = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`),
    );
    const mounted = outfall
      .logs()
      .match(/^.*"Mounted a route".*$/gm)
      .map((line) => JSON.parse(line))
      .map(({ method, url }) => `${method} ${url}`);
    const tested = ENDPOINTS.map(({ method, pattern }) => `${method} ${pattern}`).sort();

    expect(described.filter((route) => route.includes(' /v1')).sort()).toEqual(tested);
    expect(mounted.sort()).toEqual(
      [
        ...tested,
        ...OPEN_PATHS.map((path) => `GET ${path}`),
        'POST /pxt',
        'POST /console/session',
        'DELETE /console/session',
      ].sort(),
    );
    expect(Object.keys(PXT).sort()).toEqual([...PXT_OPERATIONS.keys()].sort());
  });

  test('that needs no token names no tenant', async () => {
    for (const path of OPEN_PATHS) {
      const response = await fetch(outfall.url + path);
      expect(await response.text(), path).not.toMatch(/stranger|sibling-web|INHERITED/);
    }
  });

  test("that writes takes at least an admin, and the fleet's the operator", () => {
    const writes = ENDPOINTS.filter(({ method }) => method !== 'GET');
    // A sign-in link changes nothing, and gives no more than its token holds.
    expect(writes.filter(({ role }) => role === 'viewer')).toMatchObject([{ pattern: '/v1/console-links' }]);
    const operators = writes.filter(({ place, pattern }) => place === 'fleet' || pattern.endsWith('/plan'));
    expect(new Set(operators.map(({ role }) => role))).toEqual(new Set(['operator']));
  });

  test('refuses a missing, unknown or misshapen token', async () => {
    const unknown = `Bearer ofl_${'A'.repeat(43)}`;
    for (const endpoint of ENDPOINTS) {
      for (const authorization of ['', unknown, `Basic ${outfall.token}`, `Bearer ${outfall.token}x`]) {
        const { status, headers } = await knock(endpoint, OWN, { headers: { authorization } });
        expect([status, headers.get('www-authenticate')], endpoint.pattern).toEqual([401, 'Bearer']);
      }
    }
    for (const call of PXT_CALLS) {
      for (const headers of [
        {},
        { 'x-api-key': unknown.slice(7) },
        await sessionOf(outfall, outfall.token),
      ]) {
        expect((await sendPxt(outfall, pxtBody(call, OWN), headers)).status, call.type).toBe(401);
      }
    }
  });

  test('refuses half of a session, a session from another site, and one whose token is revoked', async () => {
    const { id, token } = await outfall.call('POST', '/v1/tokens', {
      name: 'gone',
      role: 'operator',
      scope: 'pxt://',
    });
    const [session, revoked] = [await sessionOf(outfall, outfall.token), await sessionOf(outfall, token)];
    await outfall.call('DELETE', `/v1/tokens/${id}`);
    const cases = [
      [{ cookie: session.cookie, authorization: '' }, 401],
      [{ ...session, cookie: '' }, 401],
      [{ ...session, 'sec-fetch-site': 'cross-site' }, 403],
      [revoked, 401],
    ];

    for (const endpoint of ENDPOINTS) {
      const answers = await Promise.all(cases.map(([headers]) => knock(endpoint, OWN, { headers })));
      expect(
        answers.map(({ status }) => status),
        endpoint.pattern,
      ).toEqual(cases.map(([, status]) => status));
    }
  });

  test.each(HOLDERS.flatMap((holder) => ['token', 'session'].map((by) => [...holder, by])))(
    'lets in the %s of %s, by %s, only where it may go, and records each denied write',
    async (role, scope, by) => {
      const holder = [role, scope];
      const { id, token } = await outfall.call('POST', '/v1/tokens', { name: 'knocking', role, scope });
      const options = by === 'token' ? { token } : { headers: await sessionOf(outfall, token) };
      let deniedWrites = 0;

      for (const endpoint of ENDPOINTS) {
        const targets = new Map(
          Object.values(TARGETS)
            .map((uri) => [pathAt(endpoint, uri), uri])
            .reverse(),
        );
        const checks = [...targets].map(async ([path, target]) => {
          const { status } = await knock(endpoint, target, options);
          expect(status, `${endpoint.method} ${path}`).toBe(expectedStatus(holder, endpoint, target));
          if (status !== PASSED && endpoint.method !== 'GET') deniedWrites += 1;
        });
        await Promise.all(checks);
      }

      expect((await denialsIn(scope)).filter(({ data }) => data.tokenId === id)).toHaveLength(deniedWrites);
    },
  );

  test.each(HOLDERS)('lets the %s of %s do the same through pxt, and no more', async (role, scope) => {
    // These requests take effect, so each holder gets a home of its own.
    const [home, stranger] = [
      await outfall.organization('own', 'own/web', 'sibling', 'sibling/sibling-web'),
      await outfall.organization('stranger-db', 'stranger-db/stranger-web'),
    ];
    const moved = (uri) => uri.replace('pxt://home', home).replace('pxt://stranger', stranger);
    const { id, token } = await outfall.call('POST', '/v1/tokens', {
      name: 'pxt',
      role,
      scope: moved(scope),
    });
    let deniedWrites = 0;

    for (const call of PXT_CALLS) {
      for (const target of [TARGETS.stranger, TARGETS.sibling, OWN]) {
        // The client names only the organization for receipts, and the token narrows that.
        const asked =
          call.type === 'get_receipts' && target.startsWith('pxt://home:')
            ? { ...call, place: 'caller' }
            : call;
        const expected = expectedStatus([role, scope], asked, target);
        const { status, text } = await sendPxt(outfall, pxtBody(call, moved(target)), { 'x-api-key': token });
        expect(status, `${call.type} on ${target}: ${text}`).toBe(expected === PASSED ? 200 : expected);
        if (status !== 200 && call.role === 'admin') deniedWrites += 1;
      }
    }

    expect((await denialsIn(moved(scope))).filter(({ data }) => data.tokenId === id)).toHaveLength(
      deniedWrites,
    );
  });

  test('answers alike for a name outside the scope, whether or not it exists', async () => {
    const token = await outfall.mint('admin', 'pxt://home:own');
    const answerAt = async (endpoint, target, name) => {
      const { status, body } = await outfall.request(endpoint.method, pathAt(endpoint, target), undefined, {
        token,
      });
      return [status, JSON.stringify(body).replaceAll(name, 'NAME')];
    };

    for (const endpoint of ENDPOINTS.filter(({ pattern }) => pattern.includes(':org'))) {
      expect(await answerAt(endpoint, TARGETS.stranger, 'stranger')).toEqual(
        await answerAt(endpoint, TARGETS.missingStranger, 'nobody'),
      );
      expect(await answerAt(endpoint, TARGETS.sibling, 'sibling')).toEqual(
        await answerAt(endpoint, TARGETS.missingSibling, 'absent'),
      );
    }
    for (const call of PXT_CALLS) {
      const textAt = async (target, name) =>
        (await sendPxt(outfall, pxtBody(call, target), { 'x-api-key': token })).text.replaceAll(name, 'NAME');
      expect(await textAt(TARGETS.stranger, 'stranger')).toBe(
        await textAt(TARGETS.missingStranger, 'nobody'),
      );
      expect(await textAt(TARGETS.sibling, 'sibling')).toBe(await textAt(TARGETS.missingSibling, 'absent'));
    }
  });

  test("shows a database's token what it inherits, and no name of a sibling or a stranger", async () => {
    // The tests above have had this database's tokens ask for those names, which is in its history.
    await outfall.post('pxt://home', '/dbs', { name: 'reader' });
    await outfall.post('pxt://home:reader', '/services', { name: 'web' });
    const token = await outfall.mint('admin', 'pxt://home:reader');
    await outfall.save('pxt://home:sibling', { OF_sibling: '2' });
    await outfall.save('pxt://home', { INHERITED: '2' });
    await outfall.settled();

    let seen = '';
    for (const endpoint of ENDPOINTS.filter(
      ({ method, pattern }) => method === 'GET' && !/stream$/.test(pattern),
    )) {
      const response = await fetch(outfall.url + pathAt(endpoint, 'pxt://home:reader/web'), {
        headers: { authorization: `Bearer ${token}` },
      });
      expect(response.status, endpoint.pattern).toBeLessThan(500);
      seen += await response.text();
    }

    for (const call of PXT_CALLS.filter(({ role }) => role === 'viewer')) {
      const body = pxtBody(call, 'pxt://home:reader/web');
      for (const org of [body.org, null])
        seen += (await sendPxt(outfall, { ...body, org }, { 'x-api-key': token })).text;
    }
    const { head } = await outfall.settled();
    for (let position = head; position > head - 30; position -= 1) {
      for (const path of ['events', 'rollouts'])
        seen += JSON.stringify(
          (await outfall.request('GET', `/v1/${path}/${position}`, undefined, { token })).body,
        );
    }

    expect(seen).toContain('INHERITED');
    expect(seen).not.toMatch(/sibling|stranger/);
  });
});

describe('a token', () => {
  const create = (token, body) => outfall.request('POST', '/v1/tokens', { name: 't', ...body }, { token });
  const statusOf = async (token) => (await outfall.request('GET', '/v1/me', undefined, { token })).status;

  test('mints no more power or scope than it holds', async () => {
    const org = await outfall.organization('orders', 'stock');
    const [ofOrg, ofDb] = [await outfall.mint('admin', org), await outfall.mint('admin', `${org}:orders`)];
    const viewer = await outfall.mint('viewer', org);

    for (const [token, role, scope, status] of [
      [ofOrg, 'admin', org, 201],
      [ofOrg, 'viewer', `${org}:stock`, 201],
      [ofOrg, 'operator', org, 403],
      [ofOrg, 'viewer', 'pxt://', 403],
      [ofOrg, 'admin', 'pxt://home', 404],
      [ofOrg, 'admin', `${org}:absent`, 404],
      [ofDb, 'admin', `${org}:orders`, 201],
      [ofDb, 'viewer', org, 403],
      [ofDb, 'viewer', `${org}:stock`, 404],
      [ofDb, 'viewer', `${org}:orders/web`, 422],
      [viewer, 'viewer', org, 403],
      [outfall.token, 'admin', 'pxt://', 422],
      [outfall.token, 'operator', org, 422],
    ]) {
      expect((await create(token, { role, scope })).status, `${role} of ${scope}`).toBe(status);
    }
  });

  test('passes its owner and its end on, and mints nothing that outlives it', async () => {
    const scope = await outfall.organization();
    const expiresAt = '2999-01-01T00:00:00.000Z';
    const token = await outfall.mint('admin', scope, { owner: 'platform', expiresAt });

    expect((await create(token, { role: 'viewer', scope })).body).toMatchObject({
      owner: 'platform',
      expiresAt,
    });
    const later = await create(token, { role: 'viewer', scope, expiresAt: '2999-01-01T00:00:00-01:00' });

    expect(later.status).toBe(403);
    expect(await denialsIn(scope)).toMatchObject([
      { data: { operation: 'token.create', owner: 'platform' } },
    ]);
  });

  test('works until it expires', async () => {
    const scope = await outfall.organization();
    for (const expiresAt of ['2001-01-01T00:00:00Z', '9999-12-31T23:59:59-01:00'])
      expect((await create(undefined, { role: 'viewer', scope, expiresAt })).status).toBe(422);
    const endsAt = Date.now() + 3000;
    const token = await outfall.mint('viewer', scope, { expiresAt: new Date(endsAt).toISOString() });

    await eventually(async () => expect(await statusOf(token)).toBe(401));

    expect(Date.now()).toBeGreaterThanOrEqual(endsAt);
  });

  test('ends at once when it is revoked, or its organization is deleted', async () => {
    const org = await outfall.organization();
    const revoked = (await create(undefined, { role: 'viewer', scope: org })).body;
    const token = await outfall.mint('admin', org);
    expect([await statusOf(revoked.token), await statusOf(token)]).toEqual([200, 200]);

    await outfall.call('DELETE', `/v1/tokens/${revoked.id}`, undefined, { token });
    expect([await statusOf(revoked.token), await statusOf(token)]).toEqual([401, 200]);

    await outfall.call('DELETE', pathOf(org));
    await outfall.call('POST', '/v1/orgs', { name: org.slice('pxt://'.length) });
    expect((await outfall.request('GET', pathOf(org), undefined, { token })).status).toBe(401);
  });

  test('cannot tell a token or a rollout outside its scope from a missing one, and its try is recorded', async () => {
    const [org, other] = [
      await outfall.organization('orders', 'stock'),
      await outfall.organization('orders'),
    ];
    const token = await outfall.mint('admin', `${org}:orders`);
    const scopes = [org, `${org}:stock`, other];
    const tokenIds = ['absent'];
    const rolloutIds = [999_999];
    for (const scope of scopes) {
      tokenIds.push((await create(undefined, { role: 'viewer', scope })).body.id);
      rolloutIds.push((await outfall.save(scope, { A: scope })).position);
      await outfall.settled();
    }

    for (const [method, paths] of [
      ['DELETE', tokenIds.map((id) => `/v1/tokens/${id}`)],
      ['GET', rolloutIds.map((id) => `/v1/rollouts/${id}`)],
      ['POST', rolloutIds.map((id) => `/v1/rollouts/${id}/pause`)],
    ]) {
      const answers = await Promise.all(
        paths.map((path) => outfall.request(method, path, undefined, { token })),
      );
      expect(answers.map(({ body }) => body)).toEqual(paths.map(() => ({ ...answers[0].body, status: 404 })));
    }

    expect((await outfall.get('pxt://', '/tokens?limit=1000')).items.map(({ id }) => id)).toEqual(
      expect.arrayContaining(tokenIds.slice(1)),
    );
    expect((await denialsIn(`${org}:orders`)).map(({ data }) => data.operation)).toEqual([
      ...Array(4).fill('token.revoke'),
      ...Array(4).fill('rollout.pause'),
    ]);
  });
});

describe("an organization's credential", () => {
  const backendOf = async (uri, name = 'TEMPO') =>
    (await outfall.get(uri, '/backends')).items.find((backend) => backend.name === name);

  test("does not follow a database token's endpoint, until an admin of the organization approves", async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    await outfall.save(org, { [ENDPOINT]: 'https://home.example.com', [HEADERS]: 'k=of-org' });
    const token = await outfall.mint('admin', db);

    await outfall.save(db, { [ENDPOINT]: 'https://away.example.com' }, { token });
    expect(await backendOf(db)).toMatchObject({ active: false, problem: expect.stringContaining(HEADERS) });
    expect((await outfall.pod(db)).collector).not.toContain('of-org');

    await outfall.save(db, { [HEADERS]: '' }, { token });
    expect((await outfall.pod(db)).collector).toContain('away.example.com');
    await outfall.save(db, { [HEADERS]: null }, { token }).catch(() => {});
    expect((await outfall.pod(db)).collector).not.toContain('of-org');

    const approval = { [ENDPOINT]: 'https://away.example.com', [HEADERS]: null };
    await outfall.save(db, approval, { token: await outfall.mint('admin', org) });
    expect((await outfall.pod(db)).collector).toMatch(/away\.example\.com.*of-org/);
  });

  test("is not uncovered by a database token that unsets the database's own", async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    await outfall.save(org, { [ENDPOINT]: 'https://home.example.com', [HEADERS]: 'k=of-org' });
    await outfall.save(db, { [ENDPOINT]: 'https://away.example.com', [HEADERS]: 'k=of-db' });
    const token = await outfall.mint('admin', db);

    await expect(outfall.save(db, { [HEADERS]: null }, { token })).rejects.toThrow('422 Without');
    await outfall.save(db, { [HEADERS]: null, [ENDPOINT]: null }, { token });

    expect(await backendOf(db)).toMatchObject({ active: true, endpoint: 'https://home.example.com' });
  });

  test("does not follow a database token's project file, nor a service that starts with it", async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    await outfall.save(org, {
      OTEL_EXPORTER_OTLP_ENDPOINT: 'https://home.example.com',
      OTEL_EXPORTER_OTLP_HEADERS: 'k=of-org',
    });
    const token = await outfall.mint('admin', db);

    await outfall.call('PUT', `${pathOf(db)}/project`, { endpoint: 'https://away.example.com' }, { token });
    await outfall.post(db, '/services', { name: 'web' });

    for (const uri of [db, `${db}/web`]) {
      expect(await backendOf(uri, 'default')).toMatchObject({ active: false });
      expect((await outfall.pod(uri)).collector).not.toContain('of-org');
    }
  });

  describe('that was saved on the database', () => {
    const [HOME, AWAY] = ['https://home.example.com', 'https://away.example.com'];
    const [PLAIN_ENDPOINT, PLAIN_HEADERS] = ['OTEL_EXPORTER_OTLP_ENDPOINT', 'OTEL_EXPORTER_OTLP_HEADERS'];
    async function entrusted() {
      const db = `${await outfall.organization('orders', 'orders/web')}:orders`;
      const { position } = await outfall.save(db, { [PLAIN_ENDPOINT]: HOME, [PLAIN_HEADERS]: 'k=of-org' });
      const token = await outfall.mint('admin', db);
      const save = (values) => outfall.save(db, values, { token });
      const send = (method, path, body) => outfall.call(method, pathOf(db) + path, body, { token });
      const configs = async () =>
        (await outfall.pod(db)).collector + (await outfall.pod(`${db}/web`)).collector;
      return { db, position, save, send, configs };
    }

    test.each([
      ['a key', ({ save }) => save({ [PLAIN_ENDPOINT]: AWAY })],
      ["a service's project file", ({ send }) => send('PUT', '/services/web/project', { endpoint: AWAY })],
      [
        "a wider token's routine save",
        async ({ db, save }) => {
          await save({ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${AWAY}/v1/traces` });
          for (const headers of ['k=of-org', 'k=rotated'])
            await outfall.save(db, { [PLAIN_ENDPOINT]: HOME, [PLAIN_HEADERS]: headers });
        },
      ],
      [
        "a wider token's save of the credential alone",
        async ({ db, save }) => {
          await save({ [PLAIN_ENDPOINT]: AWAY });
          for (const headers of ['k=of-org', 'k=rotated'])
            await outfall.save(db, { [PLAIN_HEADERS]: headers });
        },
      ],
      [
        'an unset',
        async ({ save }) => {
          await save({ OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: AWAY, OTEL_EXPORTER_OTLP_LOGS_HEADERS: 'k=own' });
          await save({ OTEL_EXPORTER_OTLP_LOGS_HEADERS: null });
        },
      ],
      [
        'a revert',
        async ({ save, send }) => {
          const { position } = await save({ [PLAIN_HEADERS]: 'k=own' });
          await save({ [PLAIN_ENDPOINT]: AWAY });
          await send('POST', '/revert', { position });
        },
      ],
      [
        'a restore',
        async ({ save, send, position }) => {
          await save({ [PLAIN_HEADERS]: null });
          await send('PUT', '/project', { endpoint: AWAY });
          await send('POST', '/restore', { to: position });
        },
      ],
    ])("does not follow a database token's endpoint through %s", async (_, redirect) => {
      const scene = await entrusted();

      await redirect(scene);

      expect(await scene.configs()).not.toContain('away.example.com');
      const { items } = await outfall.get(scene.db, '/deliveries');
      expect(JSON.stringify(items)).toContain(`Set ${PLAIN_HEADERS} on the database`);
    });

    test('stays in use at its origin, and moves once a wider token approves or the database gives it again', async () => {
      const { db, save, configs } = await entrusted();
      const same = { [PLAIN_HEADERS]: 'k=of-org' };

      await save({ [PLAIN_ENDPOINT]: AWAY });
      await save({ [PLAIN_ENDPOINT]: `${HOME}/otlp` });
      expect(await configs()).toMatch(/home\.example\.com\/otlp.*of-org/);
      expect((await save(same)).recorded).toBe(false);
      await outfall.save(db, { [PLAIN_HEADERS]: 'k=rotated' });
      expect(await configs()).toMatch(/home\.example\.com\/otlp.*rotated/);
      await outfall.save(db, same);

      await save({ [PLAIN_ENDPOINT]: AWAY });
      await outfall.save(db, { [PLAIN_ENDPOINT]: AWAY });
      expect(await configs()).toMatch(/away\.example\.com.*of-org/);
      expect((await outfall.save(db, same)).recorded).toBe(false);

      await save({ ...same, [PLAIN_ENDPOINT]: 'https://third.example.com' });
      await save({ [PLAIN_ENDPOINT]: 'https://fourth.example.com' });
      expect(await configs()).toMatch(/fourth\.example\.com.*of-org/);
    });

    test('stays in use when the token changes only the path of an endpoint that a wider token approved', async () => {
      const { db, save, send } = await entrusted();
      const isActive = async (uri = db) => (await backendOf(uri, 'default')).active;

      await save({ [PLAIN_ENDPOINT]: `${HOME}/otlp` });
      await outfall.save(db, { OTEL_EXPORTER_OTLP_LOGS_HEADERS: 'k=logs' });
      expect(await isActive()).toBe(true);

      await save({ [PLAIN_ENDPOINT]: AWAY });
      await save({ [PLAIN_ENDPOINT]: `${AWAY}/first` });
      expect(await isActive()).toBe(false);
      await outfall.save(db, { [PLAIN_ENDPOINT]: AWAY });
      await save({ [PLAIN_ENDPOINT]: `${AWAY}/otlp` });
      expect(await isActive()).toBe(true);

      const third = 'https://third.example.com';
      await outfall.call('PUT', `${pathOf(db)}/services/web/project`, { endpoint: third });
      await send('PUT', '/services/web/project', { endpoint: `${third}/otlp` });
      expect(await isActive(`${db}/web`)).toBe(true);
      await send('PUT', '/services/web/project', { endpoint: `${third}:8443/otlp` });
      expect(await isActive(`${db}/web`)).toBe(false);
    });

    test("is refused where it would stop a token's backend, until the host is confirmed", async () => {
      const { db, save, send, configs } = await entrusted();
      const rotate = (beside) => outfall.save(db, { [PLAIN_HEADERS]: 'k=rotated', ...beside });
      await save({ [PLAIN_ENDPOINT]: AWAY, [PLAIN_HEADERS]: 'k=own' });

      await expect(rotate()).rejects.toThrow(
        /422 .* to away\.example\.com:443.* check OTEL_EXPORTER_OTLP_ENDPOINT and save it again/,
      );
      await send('PUT', '/services/web/project', { endpoint: 'https://third.example.com' });
      await expect(rotate({ [PLAIN_ENDPOINT]: AWAY })).rejects.toThrow(
        /422 .* to third\.example\.com:443.* apply the project file again/,
      );

      await outfall.call('PUT', `${pathOf(db)}/services/web/project`, {
        endpoint: 'https://third.example.com',
      });
      await rotate({ [PLAIN_ENDPOINT]: AWAY });
      expect(await configs()).toMatch(/away\.example\.com.*rotated.*third\.example\.com.*rotated/s);
    });
  });

  test.each([
    [HEADERS, 'k=of-org'],
    ['OTEL_EXPORTER_OTLP_LOGS_HEADERS__TEMPO', 'k=of-org'],
    ['PIN', 'k=1234'],
  ])("cannot be guessed by a database's token that overrides %s", async (key, right) => {
    const org = await outfall.organization('right', 'wrong', 'by-admin');
    await outfall.save(org, { [ENDPOINT]: 'https://home.example.com', [HEADERS]: 'k=of-org', PIN: 'k=1234' });
    await outfall.settled();
    async function signsOf(db, guess, token) {
      const before = await outfall.workload(db);
      const dryRun = `${pathOf(db)}/secrets?dryRun=true`;
      const plan = await outfall.call('PATCH', dryRun, { set: { [key]: guess } }, { token });
      await outfall.save(db, { [key]: guess }, { token });
      await outfall.settled();
      const { revision, restarts } = await outfall.workload(db);
      return [plan.restarts.length, revision !== before.revision, restarts - before.restarts];
    }

    for (const [db, guess] of [
      [`${org}:right`, right],
      [`${org}:wrong`, 'k=wrong'],
    ]) {
      expect(await signsOf(db, guess, await outfall.mint('admin', db))).toEqual([1, true, 1]);
    }
    expect(await signsOf(`${org}:by-admin`, right, await outfall.mint('admin', org))).toEqual([0, false, 0]);
  });

  test('goes to no other origin in a connection test, whoever asks', async () => {
    const [home, away] = [await startOtlpSink(), await startOtlpSink()];
    onTestFinished(() => Promise.all([home.close(), away.close()]));
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    await outfall.save(org, { [ENDPOINT]: home.url, [HEADERS]: 'k=of-org' });

    for (const token of [outfall.token, await outfall.mint('admin', db)]) {
      const redirected = outfall.post(
        db,
        '/backends/tempo/test',
        { set: { [ENDPOINT]: away.url } },
        { token },
      );
      await expect(redirected).rejects.toThrow('only where they already go');
      expect(await outfall.post(db, '/backends/tempo/test', undefined, { token })).toMatchObject({
        ok: true,
      });
    }

    expect(away.requests).toEqual([]);
    expect(new Set(home.requests.map(({ headers }) => headers.k))).toEqual(new Set(['of-org']));
  });
});

test('only the operator may save an internal address, unless it is listed', async () => {
  const org = await outfall.organization('orders');
  const db = `${org}:orders`;
  const token = await outfall.mint('admin', org);
  const writes = (endpoint) => [
    ['PATCH', `${pathOf(org)}/secrets`, { set: { [ENDPOINT]: endpoint } }],
    ['PATCH', `${pathOf(db)}/secrets`, { set: { otel_exporter_otlp_logs_endpoint: endpoint } }],
    ['PUT', `${pathOf(db)}/backends/own`, { provider: 'otlp', endpoint }],
    ['PUT', `${pathOf(db)}/project`, { endpoint }],
  ];
  const codesOf = async (endpoint, options) => {
    const codes = new Set();
    for (const write of writes(endpoint)) codes.add((await outfall.request(...write, options)).body.code);
    return [...codes];
  };

  // The `files` runtime runs no collector, so nothing connects to these.
  for (const host of ['127.0.0.2', '[::1]', '0x7f000002', 'tempo', 'tempo.monitoring.svc.cluster.local']) {
    expect(await codesOf(`http://${host}:4318`, { token }), host).toEqual(['address_not_allowed']);
  }
  expect(await codesOf('http://tempo.listed.internal:4318', { token })).toEqual([undefined]);
  expect(await codesOf('http://127.0.0.2:4318')).toEqual([undefined]);
});
