import { createCertificates } from '@outfall/testkit/certificates';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../refusal.ts';
import { Secret } from '../secret.ts';
import { credentialKeys, planConnectionTest, SIGNALS } from './index.ts';
import { backendOf, confinedLayer, full, layer } from './layer.fixture.ts';

const { authority, client } = await createCertificates();
const HOME = 'https://home.example.com';
const AWAY = 'https://away.example.com';
const BASE = { ENDPOINT__X: HOME, HEADERS__X: 'k=org' };
const organization = layer(BASE);

const REDIRECTIONS = [
  ['another host', BASE, { ENDPOINT__X: AWAY }],
  ['another port', BASE, { ENDPOINT__X: `${HOME}:8443` }],
  ['plain HTTP', BASE, { ENDPOINT__X: 'http://home.example.com:443' }],
  ["one signal's endpoint", BASE, { LOGS_ENDPOINT__X: AWAY }],
  ['its own authority', BASE, { CERTIFICATE__X: authority }],
  [
    'TLS switched off',
    { ...BASE, ENDPOINT__X: 'home.example.com:4317', PROTOCOL__X: 'grpc' },
    { INSECURE__X: 'true' },
  ],
  [
    "a signal's emptied headers",
    { ...BASE, LOGS_ENDPOINT__X: AWAY, LOGS_HEADERS__X: 'k=logs' },
    { LOGS_HEADERS__X: '' },
  ],
  [
    "a signal's emptied endpoint",
    { ...BASE, LOGS_ENDPOINT__X: AWAY, LOGS_HEADERS__X: 'k=logs' },
    { LOGS_ENDPOINT__X: '' },
  ],
  ['an endpoint for headers that had none', { HEADERS__X: 'k=org' }, { ENDPOINT__X: AWAY }],
  [
    'another host for the client key',
    { ENDPOINT__X: HOME, CLIENT_CERTIFICATE__X: client.cert, CLIENT_KEY__X: client.key },
    { ENDPOINT__X: AWAY },
  ],
];

describe("a database's token", () => {
  test.each(REDIRECTIONS)(
    "cannot move the organization's credential with %s, though an admin can",
    (_, inherited, own) => {
      const backend = backendOf({ organization: layer(inherited), database: confinedLayer(own) });
      expect(backend).toMatchObject({ active: false, problem: expect.stringContaining('do not follow') });
      expect(credentialKeys([backend])).toEqual([]);
      expect(backendOf({ organization: layer(inherited), database: layer(own) }).active).toBe(true);
    },
  );

  test.each([
    [
      { ENDPOINT__X: AWAY, TRACES_HEADERS__X: 'k=own', PROTOCOL__X: 'grpc' },
      `check ${full('ENDPOINT__X')} and save it again`,
    ],
    [{ CERTIFICATE__X: authority }, `replace or unset ${full('CERTIFICATE__X')}`],
  ])('leaves an admin only steps that are needed and can be taken, case %#', (own, steps) => {
    const { problem } = backendOf({ organization, database: confinedLayer(own) });
    expect(problem.split('with a wider one, ')[1]).toBe(`${steps}.`);
  });

  test('cannot move it with the project file', () => {
    const layers = { organization: layer({ ENDPOINT: HOME, HEADERS: 'k=org' }), database: new Map() };
    expect(backendOf({ ...layers, project: { endpoint: AWAY, confined: true } }, 'default').active).toBe(
      false,
    );
    expect(backendOf({ ...layers, project: { endpoint: AWAY } }, 'default').active).toBe(true);
  });

  test.each([
    [{ ENDPOINT__X: `${HOME}:443/other` }],
    [{ PROTOCOL__X: 'grpc' }],
    [{ ENDPOINT__X: AWAY, HEADERS__X: 'k=own' }],
    [{ ENDPOINT__X: AWAY, HEADERS__X: '' }],
    [{ LOGS_ENDPOINT__X: AWAY, LOGS_HEADERS__X: 'k=own' }],
  ])('may set %j', (own) => {
    expect(backendOf({ organization, database: confinedLayer(own) }).active).toBe(true);
  });

  test('may opt out of the client key by emptying it', () => {
    const inherited = layer({
      ENDPOINT__X: HOME,
      CLIENT_CERTIFICATE__X: client.cert,
      CLIENT_KEY__X: client.key,
    });
    const backend = backendOf({
      organization: inherited,
      database: confinedLayer({ ENDPOINT__X: AWAY, CLIENT_KEY__X: '' }),
    });
    expect([backend.active, backend.pemKeys]).toEqual([true, {}]);
  });

  test('may change the protocol of an endpoint that an admin gave its database', () => {
    const database = new Map([...layer({ ENDPOINT__X: AWAY }), ...confinedLayer({ PROTOCOL__X: 'grpc' })]);
    expect(backendOf({ organization, database }).active).toBe(true);
  });
});

const unsaved = (keys) => ({
  set: new Map(Object.entries(keys).map(([key, text]) => [full(key), new Secret(text)])),
});

describe('a test of unsaved settings', () => {
  test.each(REDIRECTIONS)('is refused with %s, whoever asks', (_, stored, keys) => {
    for (const saved of [
      { organization: layer(stored) },
      { organization: layer(stored), database: new Map() },
      { organization: new Map(), database: layer(stored) },
    ]) {
      expect(() => planConnectionTest(saved, 'x', unsaved(keys))).toThrow('only where they already go');
    }
  });

  test('may use a stored credential at its own origin', () => {
    const plan = planConnectionTest(
      { organization, database: new Map() },
      'x',
      unsaved({ ENDPOINT__X: `${HOME}/otlp` }),
    );
    expect(plan.backend.routes.logs.target).toBe(`${HOME}/otlp/v1/logs`);
    expect(plan.stored).toEqual([{ key: full('HEADERS__X'), source: 'org', version: 1 }]);
  });

  test('decrypts nothing when it brings its own credential', () => {
    const plan = planConnectionTest(
      { organization },
      'X',
      unsaved({ ENDPOINT__X: AWAY, HEADERS__X: 'k=my own' }),
    );
    expect(plan.stored).toEqual([]);
    expect(plan.given.get(full('HEADERS__X')).reveal()).toBe('k=my%20own');
  });

  test('cannot launder a saved redirection by giving the same endpoint again', () => {
    const saved = { organization, database: confinedLayer({ ENDPOINT__X: AWAY }) };
    expect(() => planConnectionTest(saved, 'X')).toThrow('cannot be tested');
    expect(() => planConnectionTest(saved, 'X', unsaved({ ENDPOINT__X: AWAY }))).toThrow(
      'only where they already go',
    );
  });

  test('cannot uncover an inherited credential by unsetting its own', () => {
    const saved = { organization, database: layer({ ENDPOINT__X: AWAY, HEADERS__X: 'k=own' }) };
    expect(() => planConnectionTest(saved, 'X', { unset: [full('HEADERS__X')] })).toThrow(
      'only where they already go',
    );
  });
});

test("no mix of a database's keys, saved or under test, takes the organization's headers away", async () => {
  const keysWith = (endpoints) => {
    const values = { ENDPOINT: ['', ...endpoints], HEADERS: ['', 'k=v'], PROTOCOL: ['', 'grpc'] };
    const choices = ['', ...SIGNALS.map((signal) => `${signal.toUpperCase()}_`)].flatMap((prefix) =>
      Object.entries(values).map(([name, texts]) => [`${prefix}${name}__X`, fc.constantFrom(...texts)]),
    );
    return fc.record(Object.fromEntries(choices), { requiredKeys: [] });
  };
  const own = keysWith([HOME, AWAY, 'http://home.example.com']);
  let inheritedRoutes = 0;
  const expectHome = (backend, isInherited) => {
    for (const { headers, target, tls } of Object.values(backend?.routes ?? {})) {
      if (!headers || !isInherited(headers.key)) continue;
      inheritedRoutes++;
      expect([target.includes('home.'), tls]).toEqual([true, true]);
    }
  };
  await fc.assert(
    fc.property(keysWith([HOME]), own, own, (inherited, saved, tested) => {
      const layers = { organization: layer(inherited), database: confinedLayer(saved) };
      expectHome(backendOf(layers), (key) => !layers.database.has(key));
      try {
        const { backend, stored } = planConnectionTest(layers, 'X', unsaved(tested));
        expectHome(backend, (key) => stored.some((value) => value.key === key && value.source === 'org'));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(inheritedRoutes).toBeGreaterThan(20);
});
