import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { gauge, keyValues, logRecord, send, span } from '@outfall/testkit/otlp-requests';
import { available } from '@outfall/testkit/parts';
import { describe, expect } from 'vitest';
import { test } from './fixtures/pod.ts';

const random = (length: number) => 'a1B2c3D4'.repeat(10).slice(0, length);

/** What must be masked is between « and ». */
const LINES = [
  `Incorrect API key provided: «sk-proj-${random(40)}». Find yours online.`,
  `key=«sk-ant-api03-${random(30)}_x-y» model=large`,
  `charging with «sk_live_${random(24)}»`,
  `«AKIA${'A1'.repeat(8)}» and «ASIA${'B2'.repeat(8)}» were both refused`,
  `https://maps.example.com/?key=«AIza${random(35)}»&q=Paris`,
  `«ghp_${random(36)}» «github_pat_${random(60)}» «glpat-${random(20)}»`,
  `«glc_${random(40)}==», «hf_${random(34)}», «pylf_v1_eu_${random(30)}», «xaat-${random(30)}», «xoxb-1-${random(24)}»`,
  `cookie «eyJ${random(16)}.eyJ${random(20)}.${random(30)}» expired`,
  'Authorization: Bearer «opaque» was refused',
  `headers={'authorization': 'Basic «dXNlcjpwYXNz»', 'accept': '*/*'}`,
  'sent bearer «abc.def-123».',
  'OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20«t0ken»,x=y',
  'cannot reach postgresql://admin:«hunter2»@db.example.com:5432/films?owner=a@example.com',
  'redis://:«p@ss#word»@cache:6379 is down',
  'amqp://guest:«12345»@mq and mysql://root:«9a/b+c=»@db/x',
  `GET https://b.s3.example.com/a.png?X-Amz-Expires=60&X-Amz-Signature=«${random(64)}»&X-Amz-Security-Token=«Fw%2F${random(20)}»&v=2 403`,
  'https://a.blob.example.com/c?sv=2024&sig=«abc%2Bdef%3D»&se=2027',
  'https://cdn.example.com/v.mp4?Expires=1&Signature=«ab~c_d-e»&Key-Pair-Id=K1',
  String.raw`{"error":"bad key:\n«sk-${random(32)}»","url":"https://s.example.com/?a=1\u0026sig=«abc»"}`,
  `-----BEGIN RSA PRIVATE KEY-----«\n${random(64)}\n${random(20)}==\n»-----END RSA PRIVATE KEY-----`,
  `cannot parse -----BEGIN PRIVATE KEY-----«\n${random(64)}\n${random(20)}»... (truncated)`,
  `«hcaik_${random(58)}» «NRAK-${'A1B'.repeat(9)}» «${random(36)}NRAL»`,
  `Authorization: Token «${random(40)}» gave "authorization: token expired"`,
  'GET /load?url=https%3A%2F%2Fs.example.com%2Fa%3Fsig%3D«ab%252Bc»%26v%3D1&size=2',
  'The bearer token expired; Bearer authentication failed.',
  'task-0123456789abcdefghijklmnop finished on disk-0123456789abcdefghijklmnop',
  'http://example.com:8080/users/@ada and http://[::1]:80/a@b and http://example.com:80?mail=a@b.c',
  'ssh://git@example.com:22/repo?design=1&signature_version=4 costs $1, héllo 🙂',
];

const written = (line: string) => line.replace(/[«»]/g, '');
const masked = (line: string) => line.replace(/«[^»]*»/g, '[masked]');

describe.skipIf(!available('collector'))('masking', () => {
  test.for([
    ['a body', (text: string) => ({ body: text, attributes: {} })],
    [
      'an attribute',
      (text: string) => ({ body: 'failed', attributes: { 'exception.stacktrace': text, line: 7 } }),
    ],
    [
      'a structured body',
      (text: string) => ({ body: { request: { notes: [text] }, status: 401 }, attributes: {} }),
    ],
    [
      'a list in an attribute',
      (text: string) => ({ body: 'failed', attributes: { notes: ['first', text] } }),
    ],
  ] as const)(
    'a credential in %s of a log record is masked, and the rest is untouched',
    async ([, place], { sink, collector }) => {
      const backend = await sink();
      const pod = await collector(collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url }));

      await send(
        pod.url,
        'logs',
        LINES.map(written)
          .map(place)
          .map(({ body, attributes }) => logRecord(body, keyValues(attributes))),
      );
      await pod.stop();

      expect(backend.logs.map(({ body, attributes }) => ({ body, attributes }))).toEqual(
        LINES.map(masked).map(place),
      );
      expect(pod.log()).not.toMatch(/"level":"(warn|error)"/);
    },
  );

  test("a credential in a span's name, status, events or attributes is masked", async ({
    sink,
    collector,
  }) => {
    const backend = await sink();
    const pod = await collector(collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url }));
    const failed = (text: string) =>
      span({
        name: text,
        error: text,
        attributes: keyValues({ 'error.message': text }),
        events: [{ name: text, attributes: keyValues({ 'exception.message': text }) }],
      });

    await send(pod.url, 'traces', LINES.map(written).map(failed));
    await pod.stop();

    const texts = backend.spans.map(({ name, statusMessage, attributes, events }) => [
      name,
      events[0].name,
      statusMessage,
      attributes['error.message'],
      events[0].attributes['exception.message'],
    ]);
    expect(texts.sort()).toEqual(
      LINES.map(masked)
        .map((line) => Array(5).fill(line))
        .sort(),
    );
  });

  test("a credential on a resource or a scope is masked, and a span's links are kept", async ({
    sink,
    collector,
  }) => {
    const backend = await sink();
    const pod = await collector(
      collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' }),
    );
    const line = 'postgresql://admin:«hunter2»@db.example.com/films';
    const about = (url: string) => ({ 'process.command_args': ['serve', url], url });
    const attributes = keyValues(about(written(line)));
    const envelope = { resource: attributes, scope: { name: 'pixeltable', attributes } };

    await send(
      pod.url,
      'traces',
      [span({ error: 'no', links: [{ attributes: keyValues({ queue: 'orders-in' }) }] })],
      envelope,
    );
    await send(pod.url, 'logs', [logRecord('hello')], envelope);
    await send(pod.url, 'metrics', [gauge('load', 1)], envelope);
    await pod.stop();

    expect([...backend.spans, ...backend.logs, ...backend.metrics]).toMatchObject(
      Array(3).fill({ resource: about(masked(line)), scopeAttributes: about(masked(line)) }),
    );
    const sent = backend.requests.map(({ body }) => body).join();
    expect(sent).not.toContain('hunter2');
    expect(sent).toContain('orders-in');
    expect(pod.log()).not.toMatch(/"level":"(warn|error)"/);
  });

  test('a structured record without a credential keeps its integers exact', async ({ sink, collector }) => {
    const backend = await sink();
    const pod = await collector(
      collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' }),
    );
    const ids = { arrayValue: { values: [{ intValue: '9007199254740993' }] } };

    await send(pod.url, 'logs', [{ body: ids, attributes: [{ key: 'ids', value: ids }] }]);
    await pod.stop();

    expect(backend.requests[0].body.toString().match(/"intValue":"9007199254740993"/g)).toHaveLength(2);
  });
});
