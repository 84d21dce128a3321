import { expect, test } from 'vitest';
import { checkBackends, credentialKeys, resolveBackends } from './index.ts';
import { backendOf, full, layer } from './layer.fixture.ts';

const GW = 'https://gw.example.com';
const saved = (keys) => backendOf({ organization: layer(keys) });

test('the built-in backend is always there, and the order does not follow that of the keys', () => {
  const names = (keys) => resolveBackends({ organization: layer(keys) }).map(({ name }) => name);
  expect(names({ RATIO: '0.5' })).toEqual(['CLOUDWATCH']);
  expect(names({ ENDPOINT__B: GW, ENDPOINT: GW, ENDPOINT__A: GW })).toEqual([
    'CLOUDWATCH',
    'default',
    'A',
    'B',
  ]);
});

test('a database overrides one key at a time', () => {
  const organization = layer({ ENDPOINT__X: `${GW}/otlp`, HEADERS__X: 'k=v', RATIO__X: '0.5' });
  expect(backendOf({ organization, database: layer({ RATIO__X: '0' }) })).toMatchObject({
    active: true,
    samplingRatio: 0,
    headerNames: ['k'],
    sources: { endpoint: 'org', headers: 'org', protocol: 'default', samplingRatio: 'db' },
    routes: { traces: { target: `${GW}/otlp/v1/traces`, headers: { key: full('HEADERS__X') } } },
  });
});

test('only the ratio falls back to the unsuffixed key', () => {
  const organization = layer({
    ENDPOINT__X: GW,
    RATIO__X: '1',
    HEADERS: 'k=v',
    PROTOCOL: 'grpc',
    RATIO: '0.3',
  });
  const layers = { organization, database: layer({ RATIO__X: '' }) };
  expect(backendOf(layers)).toMatchObject({ samplingRatio: 0.3, protocol: 'http/protobuf', headerNames: [] });
  expect(backendOf(layers, 'CLOUDWATCH')).toMatchObject({ active: true, samplingRatio: 0.3 });
  expect(saved({ ENDPOINT__X: GW }).samplingRatio).toBe(0.1);
});

test('an empty endpoint switches an inherited backend off, and its credential is not needed', () => {
  const layers = {
    organization: layer({ ENDPOINT__X: GW, HEADERS__X: 'k=v' }),
    database: layer({ ENDPOINT__X: '' }),
  };
  expect(backendOf(layers)).toMatchObject({ active: false, endpoint: null });
  expect(credentialKeys(resolveBackends(layers))).toEqual([]);
});

test("a signal's endpoint is used as written, and activates that signal alone", () => {
  expect(saved({ TRACES_ENDPOINT__X: `${GW}/in` }).routes).toEqual({
    traces: { protocol: 'http/protobuf', target: `${GW}/in`, tls: true },
  });
});

test("a signal's headers and protocol replace the general ones", () => {
  const { routes } = saved({
    ENDPOINT__X: GW,
    HEADERS__X: 'a=1',
    LOGS_HEADERS__X: 'b=2',
    LOGS_PROTOCOL__X: 'grpc',
  });
  expect(routes.logs).toMatchObject({ protocol: 'grpc', headers: { names: ['b'] } });
  expect(routes.metrics).toMatchObject({ protocol: 'http/protobuf', headers: { names: ['a'] } });
});

test.each([
  [`${GW}/`, '', 'gw.example.com:443', true],
  [GW, 'true', 'gw.example.com:443', true],
  ['gw.example.com:4317', '', 'gw.example.com:4317', true],
  ['gw.example.com:4317', 'true', 'gw.example.com:4317', false],
  ['http://gw.example.com:4317', 'false', 'gw.example.com:4317', false],
  ['http://[2001:db8::1]', '', '[2001:db8::1]:80', false],
])('gRPC to %s with insecure=%j goes to %s', (endpoint, insecure, target, tls) => {
  const { routes } = saved({ ENDPOINT__X: endpoint, PROTOCOL__X: 'grpc', INSECURE__X: insecure });
  expect(routes.traces).toEqual({ protocol: 'grpc', target, tls });
});

test("the project file replaces default's endpoint and protocol, and no other backend's", () => {
  const layers = {
    organization: layer({ ENDPOINT: GW, ENDPOINT__X: GW }),
    project: { endpoint: 'https://mine.example.com', protocol: 'grpc' },
  };
  expect(backendOf(layers, 'default')).toMatchObject({
    routes: { logs: { target: 'mine.example.com:443' } },
    sources: { endpoint: 'project', protocol: 'project' },
  });
  expect(backendOf(layers).endpoint).toBe(GW);
});

test('a provider is recognised by its host', () => {
  expect(saved({ ENDPOINT__X: 'https://otlp.us5.datadoghq.com' })).toMatchObject({
    provider: 'datadog',
    temporality: 'delta',
    routes: { metrics: { maxRequestBytes: 524_288 } },
  });
  const lookalike = saved({ ENDPOINT__X: 'https://otlp.datadoghq.com.example.com' });
  expect([lookalike.provider, lookalike.temporality]).toEqual([undefined, 'cumulative']);
});

const CONFLICTS = [
  [{ ENDPOINT__X: `${GW}/otlp` }, { PROTOCOL__X: 'grpc' }, 'gRPC takes no path'],
  [{ ENDPOINT__X: 'gw.example.com' }, { PROTOCOL__X: 'http/protobuf' }, 'Add https://'],
  [{ ENDPOINT__X: GW, HEADERS__X: 'team=café' }, { PROTOCOL__X: 'grpc' }, 'cannot travel over gRPC'],
  [{ ENDPOINT__X: GW, HEADERS__X: 'a!b=1' }, { LOGS_PROTOCOL__X: 'grpc' }, 'cannot travel over gRPC'],
];
const EMPTY = { organization: new Map() };

test.each(CONFLICTS)('%j with %j is refused in one save', (first, second, problem) => {
  const organization = layer({ ...first, ...second });
  expect(() => checkBackends(EMPTY, { organization }, [...organization.keys()])).toThrow(problem);
});

test.each(CONFLICTS)('%j with %j is inactive if inherited or set key by key', (first, second, problem) => {
  const before = { organization: layer({ ...first, ENDPOINT__Y: GW }) };
  const keyByKey = { organization: layer({ ...first, ...second, ENDPOINT__Y: GW }) };
  const inherited = { ...before, database: layer({ ...second, RATIO__X: '1' }) };
  checkBackends(before, keyByKey, Object.keys(second).map(full));
  checkBackends({ ...before, database: new Map() }, inherited, [...inherited.database.keys()]);

  for (const layers of [keyByKey, inherited]) {
    expect(backendOf(layers)).toMatchObject({ active: false, problem: expect.stringContaining(problem) });
    expect(backendOf(layers, 'Y').active).toBe(true);
  }
});

test('a conflict that is already there does not block a save of other keys', () => {
  const broken = { ENDPOINT__X: `${GW}/otlp`, PROTOCOL__X: 'grpc' };
  const rotated = { HEADERS__X: 'k=new', ENDPOINT__Y: GW };
  const after = { organization: layer({ ...broken, ...rotated }) };
  expect(() =>
    checkBackends({ organization: layer(broken) }, after, Object.keys(rotated).map(full)),
  ).not.toThrow();
});

test('a scope holds ten backends, not counting ratios for all or backends switched off', () => {
  const ten = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`ENDPOINT__B${index}`, GW]));
  const save = (keys) => () => {
    const organization = layer({ ENDPOINT__INHERITED: GW });
    const after = { organization, database: layer({ ...ten, ...keys }) };
    checkBackends({ organization, database: layer(ten) }, after, Object.keys(keys).map(full));
  };
  expect(save({ RATIO: '1', RATIO__CLOUDWATCH: '1', ENDPOINT__INHERITED: '' })).not.toThrow();
  expect(save({ ENDPOINT: GW })).toThrow(expect.objectContaining({ code: 'limit_exceeded' }));
});
