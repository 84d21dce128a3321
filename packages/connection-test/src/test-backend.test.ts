import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import { PROTOCOLS, parseAllowList } from '@outfall/domain';
import { createGuard } from '@outfall/egress';
import { createCertificates } from '@outfall/testkit/certificates';
import { type RunningCollector, startCollector } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { testBackend } from './index.ts';

const { authority, server, client } = await createCertificates();
const noSuchName = () => Promise.reject(Object.assign(new Error('no such name'), { code: 'ENOTFOUND' }));
const loopback = createGuard(parseAllowList('127.0.0.1'), noSuchName);

function run(settings, guard = loopback) {
  const keys = Object.entries(settings).map(([name, value]) => [`OTEL_EXPORTER_OTLP_${name}`, value]);
  const { backends, credentials } = collectorInputs(Object.fromEntries(keys));
  return testBackend(backends[1], credentials, guard);
}
const outcomes = async (settings, guard) => (await run(settings, guard)).map(({ outcome }) => outcome);
const thrice = (outcome) => [outcome, outcome, outcome];

async function sink(options) {
  const started = await startOtlpSink(options);
  onTestFinished(started.close);
  return started;
}

async function serve(protocol, handle) {
  const started = (protocol === 'grpc' ? http2 : http).createServer(handle);
  await once(started.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void started.close());
  return `http://127.0.0.1:${started.address().port}`;
}

describe.each(PROTOCOLS)('over %s', (PROTOCOL) => {
  test('the right credential is accepted, a wrong one is not, and no record is left', async () => {
    const judge = ({ headers }) => (headers.authorization === 'Bearer right' ? 200 : 401);
    const { url, requests, spans, logs, metrics } = await sink({ protocol: PROTOCOL, judge });
    const using = (token) =>
      outcomes({ ENDPOINT: url, PROTOCOL, HEADERS: `Authorization=Bearer%20${token}` });

    expect(await using('right')).toEqual(thrice('accepted'));
    expect(await using('wrong')).toEqual(thrice('wrong_credential'));
    expect(new Set(requests.map(({ protocol }) => protocol))).toEqual(new Set([PROTOCOL]));
    expect([...spans, ...logs, ...metrics]).toEqual([]);
  });

  test('each signal has its own headers and its own result', async () => {
    const { url } = await sink({ protocol: PROTOCOL, judge: ({ headers }) => Number(headers.answer) });
    const headers = { HEADERS: 'answer=200', METRICS_HEADERS: 'answer=404', LOGS_HEADERS: 'answer=503' };
    expect(await run({ ENDPOINT: url, PROTOCOL, ...headers })).toMatchObject([
      { signal: 'traces', outcome: 'accepted' },
      { signal: 'metrics', outcome: 'wrong_path' },
      { signal: 'logs', outcome: 'rejected' },
    ]);
  });

  test('mutual TLS needs the authority and the client certificate', async () => {
    const { url } = await sink({ protocol: PROTOCOL, tls: { ...server, ca: authority } });
    const identity = { CLIENT_CERTIFICATE: client.cert, CLIENT_KEY: client.key };
    const using = (material) => outcomes({ ENDPOINT: url, PROTOCOL, ...material });

    expect(await using({ CERTIFICATE: authority, ...identity })).toEqual(thrice('accepted'));
    expect(await using(identity)).toEqual(thrice('tls_failure'));
    expect(await using({ CERTIFICATE: authority })).toEqual(thrice('tls_failure'));
  });

  test('a host that cannot be reached says why', async () => {
    const hanging = await sink({ protocol: PROTOCOL, judge: () => 'hang' });
    const at = (ENDPOINT, guard) => outcomes({ ENDPOINT, PROTOCOL }, guard);

    expect(await outcomes({ ENDPOINT: hanging.url, PROTOCOL, TIMEOUT: '200' })).toEqual(thrice('timed_out'));
    expect(await at(hanging.url, createGuard(parseAllowList(''), noSuchName))).toEqual(
      thrice('address_not_allowed'),
    );
    expect(await at('https://nowhere.invalid')).toEqual(thrice('dns_failure'));
    await hanging.close();
    expect(await at(hanging.url)).toEqual(thrice('refused'));
  });

  test.each([
    [200, 'web_page'],
    [302, 'redirect'],
    [403, 'wrong_credential'],
    [500, 'rejected'],
  ])('a page that echoes the credential with status %i is %s, and is not quoted', async (status, outcome) => {
    const url = await serve(PROTOCOL, ({ headers: { key } }, response) => {
      response.writeHead(status, {
        'content-type': `text/html; ${key}`,
        location: `/${key}`,
        'grpc-message': key,
      });
      response.end(`<p>${key}</p>`);
    });
    const results = await run({ ENDPOINT: url, PROTOCOL, HEADERS: 'key=s3cret' });
    expect(results.map((result) => result.outcome)).toEqual(thrice(outcome));
    expect(JSON.stringify(results)).not.toContain('s3cret');
  });
});

describe.skipIf(!available('collector'))('against the real collector', () => {
  let collector: RunningCollector;
  beforeAll(async () => {
    const receiver = await startOtlpSink();
    collector = await startCollector(collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url }));
    return receiver.close;
  });
  afterAll(() => collector.stop());
  const at = (port, scheme = 'http') => `${scheme}://127.0.0.1:${collector.ports[port]}`;

  test.each(PROTOCOLS)('%s is accepted, compressed or not', async (PROTOCOL) => {
    const ENDPOINT = at(PROTOCOL === 'grpc' ? 'grpc' : 'http');
    for (const COMPRESSION of ['gzip', 'none']) {
      expect(await outcomes({ ENDPOINT, PROTOCOL, COMPRESSION })).toEqual(thrice('accepted'));
    }
  });

  test('the usual mix-ups are told apart', async () => {
    expect(await outcomes({ ENDPOINT: `${at('http')}/otlp` })).toEqual(thrice('wrong_path'));
    expect(await outcomes({ ENDPOINT: at('grpc') })).toEqual(thrice('wrong_protocol'));
    expect(await outcomes({ ENDPOINT: at('http'), PROTOCOL: 'grpc' })).toEqual(thrice('wrong_protocol'));
    expect(await outcomes({ ENDPOINT: at('http', 'https') })).toEqual(thrice('tls_failure'));
  });
});
