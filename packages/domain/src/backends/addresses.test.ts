import { expect, test } from 'vitest';
import { Secret } from '../secret.ts';
import { ALLOW_EVERYTHING, checkEndpointAllowed, parseAllowList, readBackendValue } from './index.ts';

// These are judged as text. Nothing here resolves a name or opens a connection.
const KEY = 'OTEL_EXPORTER_OTLP_LOGS_ENDPOINT__X';
const save = (host, allow) => () =>
  checkEndpointAllowed(KEY, readBackendValue(KEY, new Secret(`http://${host}:4318`)).setting, allow);
const NOTHING = parseAllowList('');

test.each([
  ...[
    '127.0.0.1',
    '127.1',
    '2130706433',
    '0x7f.1',
    '0177.0.0.1',
    '127.0.0.1.',
    '１２７.0.0.1',
    '%31%32%37.1',
    '0',
  ],
  ...['10.1.2.3', '172.16.0.1', '192.168.1.1', '100.64.0.1', '169.254.169.254', '168.63.129.16', '224.0.0.1'],
  ...['[::1]', '[::]', '[::ffff:127.0.0.1]', '[::127.0.0.1]', '[64:ff9b::10.0.0.1]', '[2002:7f00:1::]'],
  ...['[fe80::1]', '[fd00:ec2::254]', '[fec0::1]'],
  ...['localhost', 'LOCALHOST.', 'a.localhost', 'localhost.localdomain', 'printer.local', 'nas.home.arpa'],
  ...[
    'tempo',
    'tempo.monitoring',
    'kubernetes.default.svc',
    'tempo.ops.svc.cluster.local',
    'metadata.google.internal',
  ],
])("%s is the operator's alone to name", (host) => {
  expect(save(host, NOTHING)).toThrow(expect.objectContaining({ code: 'address_not_allowed' }));
  expect(save(host, ALLOW_EVERYTHING)).not.toThrow();
});

test.each([
  'otlp.example.com',
  'otlp.example.co.uk.',
  'a.svc.example.io',
  'my.github.io',
  '172.32.0.1',
  '[2600::1]',
])('%s is public', (host) => expect(save(host, NOTHING)).not.toThrow());

test('the list opens what it names and nothing beside it', () => {
  const allow = parseAllowList(' 10.1.0.0/16, Tempo.Monitoring,*.ops.svc , 127.0.0.1,fd00::/8,');
  for (const host of [
    '10.1.2.3',
    '[::ffff:10.1.2.3]',
    'tempo.monitoring.',
    'loki.ops.svc',
    'localhost',
    '[fd00::1]',
  ]) {
    expect(save(host, allow), host).not.toThrow();
  }
  for (const host of ['10.2.0.1', '127.0.0.2', 'a.tempo.monitoring', 'devops.svc', '[::1]']) {
    expect(save(host, allow), host).toThrow('OUTFALL_EGRESS_ALLOW');
  }
});

test.each(['10.0.0.0/33', '10/8', '010.0.0.1', 'http://tempo', 'tempo:4317', '*'])(
  '%s is named as a bad item',
  (item) => {
    expect(() => parseAllowList(`tempo,${item}`)).toThrow(`"${item}"`);
  },
);

test('only an endpoint that is set is judged', () => {
  expect(() => checkEndpointAllowed(KEY, '', NOTHING)).not.toThrow();
  expect(() => checkEndpointAllowed('OTEL_EXPORTER_OTLP_PROTOCOL', 'grpc', NOTHING)).not.toThrow();
  expect(() => checkEndpointAllowed('db_exporter_otlp_endpoint', 'tempo:4317', NOTHING)).toThrow(
    'db_exporter',
  );
});
