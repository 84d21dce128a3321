import { validateCollectorConfig } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { gauge, keyValues, logRecord, send, span, unixNano } from '@outfall/testkit/otlp-requests';
import { available } from '@outfall/testkit/parts';
import { describe, expect } from 'vitest';
import { test } from './fixtures/pod.ts';
import {
  MASKING_VARIABLES,
  POD_NAME_VARIABLE,
  POD_NAMESPACE_VARIABLE,
  renderCollectorConfig,
} from './index.ts';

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
  'GET https://h.example.com/x?api_key=«9944b0»&access_token=«abc.def»&password=«p%40ss!»&page=2 failed.',
  'see https://h.example.com/x?apiKey=«abcdef». Or /y?token=«a1b2c3»&client_secret=«shh»#top',
  'GET /load?url=https%3A%2F%2Fs.example.com%2Fa%3Fapi_key%3D«abc»%26v%3D1',
  `sig=«${random(20)}»&sv=1`,
  'host=db user=u password=«hunter2pw» DB_PASSWORD=«s3cret» Server=db;Password=«plain»;Port=1',
  `X-Api-Key: «${random(16)}» and {'x-api-key': '«${random(16)}»', "password": "«hunter2»", "api_key": 12345}`,
  'Cookie: «session=abc; theme=dark» was sent',
  `password=«abc1#tail» and password=«pass#word1» {"password": "«correct1 horse»", "user": "ada"}`,
  'sig=15 received',
  'connect(password=password, api_key=self.api_key, access_token=args[0], client_secret=None) has_password=1 valid_token=10',
  '/list?page_token=abc123&max_tokens=100&token=next&password_policy=2&api_key_id=7&password=&a=1',
  'x-api-key: missing, api_key: 401, password: 3 attempts left, cookie: not set',
  'The bearer token expired; Bearer authentication failed.',
  'task-0123456789abcdefghijklmnop finished on disk-0123456789abcdefghijklmnop',
  'http://example.com:8080/users/@ada and http://[::1]:80/a@b and http://example.com:80?mail=a@b.c',
  'ssh://git@example.com:22/repo?design=1&signature_version=4 costs $1, héllo 🙂',
];

/** Attributes whose key says what they are, or only seems to. */
const KEYED: Record<string, string | string[]> = {
  'http.request.header.authorization': ['Basic «dXNlcjpwYXNz»'],
  authorization: `Token «${random(40)}»`,
  'Proxy-Authorization': 'Bearer «opaque»',
  'rpc.request.metadata.authorization': `«AWS4-HMAC-SHA256 Credential="a/b", Signature=${random(8)}»`,
  'http.request.header.x-api-key': [`«${random(12)}»`],
  'http.request.header.x_api_key': `«${random(12)}»`,
  'http.request.header.cookie': '«session=abc; theme=dark»',
  'http.response.header.set-cookie': ['«session=abc; HttpOnly»'],
  'db.password': '«plain words»',
  'url.query': 'sig=«abc»&sv=1&password=«plain»',
  'user.password': '«test»',
  'admin.password': '«trustno»',
  ...Object.fromEntries(
    ['fred1', 'taco', 'tree', 't', 'tru', 'fals', 'fa-1', 'true1', 'false!'].map((text, n) => [
      `${n}.password`,
      `«${text}»`,
    ]),
  ),
  has_password: 'true',
  'user.has_password': 'False',
  'payment.authorization': 'denied',
  'authorization.rule': 'rule-7',
  'http.request.header.accept': ['text/html', 'v=1'],
  api_key_id: 'key-12',
  'gen_ai.usage.input_tokens': '120',
};

/** The collector cannot tell that the batch processors only split, and warns of double batching at its start. */
const COMPLAINT = /"level":"(warn|error)"(?!.*double batching)/;

const written = (line: string) => line.replace(/[«»]/g, '');
const masked = (line: string) => line.replace(/«[^»]*»/g, '[masked]');

const keyed = (treat: (line: string) => string) =>
  Object.fromEntries(
    Object.entries(KEYED).map(([key, value]) => [
      key,
      Array.isArray(value) ? value.map(treat) : treat(value),
    ]),
  );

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
      expect(pod.log()).not.toMatch(COMPLAINT);
    },
  );

  test('on Kubernetes the patterns come from the environment, and nothing starts without them', async ({
    sink,
    collector,
  }) => {
    const backend = await sink();
    const inputs = collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url }, { host: 'kubernetes' });
    const names = { [POD_NAME_VARIABLE]: 'orders-0', [POD_NAMESPACE_VARIABLE]: 'acme' };
    const pod = await collector(inputs, { ...names, ...MASKING_VARIABLES });

    await send(pod.url, 'logs', [logRecord(LINES.map(written), keyValues(keyed(written)))]);
    await pod.stop();

    expect(backend.logs).toMatchObject([{ body: LINES.map(masked), attributes: keyed(masked) }]);
    const config = renderCollectorConfig(inputs);
    expect(config.length).toBeLessThan(40_000);
    await expect(validateCollectorConfig(JSON.parse(config), names)).rejects.toThrow('transform/mask');
    // A kubelet would expand these.
    expect(Object.values(MASKING_VARIABLES).join()).not.toMatch(/\$[$(]/);
  });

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
    expect(pod.log()).not.toMatch(COMPLAINT);
  });

  test('a value is masked by its key, in every signal and at any depth, and integers beside it stay exact', async ({
    sink,
    collector,
  }) => {
    const backend = await sink();
    const pod = await collector(
      collectorInputs({ OTEL_EXPORTER_OTLP_ENDPOINT: backend.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' }),
    );
    const attributes = [...keyValues(keyed(written)), { key: 'id', value: { intValue: '9007199254740993' } }];
    const twice = [...keyValues({ cookie: 'a=hunter2' }), ...keyValues({ cookie: 'b=hunter2' })];
    const several = keyValues({ 'set-cookie': ['', 'a=hunter2', 'b=hunter2'], next: 'kept' });

    await send(pod.url, 'traces', [span({ error: 'no', attributes, events: [{ attributes }] })]);
    await send(pod.url, 'metrics', [gauge('load', 1, attributes)]);
    await send(pod.url, 'logs', [
      logRecord({ headers: keyed(written) }, attributes),
      logRecord('twice', twice),
      logRecord('several', several),
      logRecord('first', keyValues({ 'url.query': 'token=hunter2&x=1' })),
    ]);
    await pod.stop();

    const [{ spans, logs, metrics }, sent] = [backend, backend.requests.map(({ body }) => body).join()];
    for (const { attributes } of [spans[0], spans[0].events[0], logs[0], metrics[0].points[0]])
      expect(attributes).toEqual({ ...keyed(masked), id: expect.any(Number) });
    expect(logs[0].body).toEqual({ headers: keyed(masked) });
    expect(logs[2].attributes).toEqual({ 'set-cookie': ['[masked]'], next: 'kept' });
    expect(sent.match(/"intValue":"9007199254740993"/g)).toHaveLength(4);
    expect(sent).not.toContain('hunter2');
    expect(pod.log()).not.toMatch(COMPLAINT);
  });

  test('points and exemplars are masked, and series that differ only in a credential add up', async ({
    sink,
    collector,
  }) => {
    const [plain, delta] = [await sink(), await sink()];
    const pod = await collector(
      collectorInputs({
        OTEL_EXPORTER_OTLP_ENDPOINT: plain.url,
        OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
        OTEL_EXPORTER_OTLP_ENDPOINT__DELTA: delta.url,
        OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE__DELTA: 'delta',
      }),
    );
    const start = Date.now() + 1;
    const urls = ['postgres://u:hunter2a@db/x', 'postgres://u:hunter2b@db/x', 'postgres://db/y'];
    function report(at: number, totals: number[]) {
      const points = (value: (total: number) => object) =>
        totals.map((total, index) => ({
          ...value(total),
          startTimeUnixNano: unixNano(start),
          timeUnixNano: unixNano(start + at),
          attributes: keyValues({ url: urls[index] }),
          exemplars: [{ asInt: 1, filteredAttributes: keyValues({ from: urls[index] }) }],
        }));
      const sums = points((asInt) => ({ asInt }));
      const histograms = points((sum) => ({ sum, count: sum, bucketCounts: [sum] }));
      return send(pod.url, 'metrics', [
        { name: 'rows', sum: { aggregationTemporality: 2, isMonotonic: true, dataPoints: sums } },
        { name: 'waits', histogram: { aggregationTemporality: 2, dataPoints: histograms } },
      ]);
    }

    await report(1000, [100, 5, 1]);
    await report(2000, [110, 7, 3]);
    await pod.stop();

    const values = ({ metrics }: typeof plain, name: string, url: string) =>
      metrics
        .flatMap((metric) => (metric.name === name ? metric.points : []))
        .flatMap(({ attributes, value }) => (attributes.url === url ? [value] : []))
        .sort((a, b) => a - b);
    for (const name of ['rows', 'waits']) {
      expect(values(plain, name, 'postgres://u:[masked]@db/x')).toEqual([105, 117]);
      expect(values(delta, name, 'postgres://u:[masked]@db/x')).toEqual([12, 105]);
      expect(values(plain, name, 'postgres://db/y')).toEqual([1, 3]);
    }
    const sent = plain.requests.map(({ body }) => body).join();
    expect(sent).toContain('"key":"from","value":{"stringValue":"postgres://u:[masked]@db/x"}');
    expect(sent).not.toMatch(/hunter2|outfall\.masked/);
    expect(pod.log()).not.toMatch(COMPLAINT);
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
