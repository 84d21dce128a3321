import { damaged, EFFORT, misshapen, runs } from '@outfall/testkit/fuzz';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { PXT_CALLS, pxtBody } from './fixtures/endpoints.ts';
import { SERVICES, useOutfall } from './fixtures/outfall.ts';
import { send, tour } from './fixtures/tour.ts';

const TIMEOUT_MS = 60_000 * EFFORT;

// With no notifier and no collector, nothing connects to the hosts that the cases make up.
const outfall = useOutfall({
  groups: [SERVICES.filter((name) => name !== 'notifier')],
  env: { NODE_OPTIONS: '--max-old-space-size=256' },
});

/** Text that gets past the first check of a field or a parameter with this name. */
const TIMES = ['2d', '2027-01-04T09:30:00Z', '9999-12-31T23:59:59-23:59', '1970-01-01'];
const SAMPLES = {
  ...Object.fromEntries(['since', 'until', 'expiresAt'].map((name) => [name, TIMES])),
  ...Object.fromEntries(['at', 'from', 'to'].map((name) => [name, ['0', '9', ...TIMES]])),
  set: ['A', 'OTEL_EXPORTER_OTLP_HEADERS', 'OTEL_TRACES_SAMPLER_ARG__X'],
  type: ['secrets.changed,restart'],
  scope: ['pxt://', 'pxt://org1:orders'],
  provider: ['otlp', 'grafana', 'axiom'],
  endpoint: ['https://b.example.com/otlp'],
  url: ['https://u:p@b.example.com/hook'],
  trace: ['a'.repeat(32)],
  digest: ['a'.repeat(64)],
};
const ANY_SAMPLES = ['1', '9007199254740991', 'orders', 'k=v'];

/** Values that the JSON Schema allows, or nearly does. */
function valuesOf(schema, name) {
  const text = damaged(...(SAMPLES[name] ?? ANY_SAMPLES));
  if (schema.anyOf) return fc.oneof(...schema.anyOf.map((option) => valuesOf(option, name)));
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([field, inner]) => [field, valuesOf(inner, field)]);
    return fc.record(Object.fromEntries(fields), { requiredKeys: schema.required ?? [] });
  }
  if (schema.type === 'object')
    return fc.dictionary(text, valuesOf(schema.additionalProperties), { maxKeys: 2 });
  if (schema.type === 'array') return fc.array(valuesOf(schema.items), { maxLength: 2 });
  if (schema.type === 'integer') return fc.oneof(fc.nat(40), fc.maxSafeInteger());
  return schema.type === 'boolean' ? fc.boolean() : text;
}

const encoded = (text) => encodeURIComponent(`${text}`.slice(0, 500).toWellFormed());
const inHeader = (text) => text.replace(/[^ -~]/g, 'ÿ').slice(0, 500);
const HEADERS = fc.record(
  {
    'if-match': damaged('W/"3", "4"').map(inHeader),
    'idempotency-key': damaged('key').map(inHeader),
    'last-event-id': damaged('3@1').map(inHeader),
    'x-request-id': damaged('id').map(inHeader),
    'content-type': damaged('application/json; charset=utf-8').map(inHeader),
  },
  { requiredKeys: [] },
);

/** Variations of a request that succeeded, along what the OpenAPI document says of its route. */
function variationsOf({ endpoint, method, path, body }, { parameters = [], requestBody }) {
  const [route, given] = path.split('?');
  const query = parameters
    .filter((parameter) => parameter.in === 'query' && parameter.name !== 'follow')
    .map(({ name, schema }) =>
      fc.option(
        valuesOf(schema, name).map((value) => [name, value]),
        { freq: 2 },
      ),
    );
  const segments = route.split('/').map((segment, index) =>
    endpoint.pattern.split('/')[index].startsWith(':')
      ? fc.oneof(
          { arbitrary: fc.constant(segment), weight: 6 },
          damaged(segment).map((text) => `x${encoded(text)}`.slice(/^\.*$/.test(text) ? 0 : 1)),
        )
      : fc.constant(segment),
  );
  const schema = requestBody?.content['application/json'].schema;
  const bodies = schema
    ? [valuesOf(schema), misshapen(body ?? {}), damaged(JSON.stringify(body ?? {}))]
    : [fc.constant()];
  return fc
    .tuple(fc.tuple(...segments), fc.tuple(...query), fc.oneof(...bodies), fc.oneof(fc.constant({}), HEADERS))
    .map(([names, pairs, body, headers]) => {
      const all = new Map([...new URLSearchParams(given), ...pairs.filter(Boolean)]);
      const search = [...all].map(([name, value]) => `${name}=${encoded(value)}`).join('&');
      return { method, path: `${names.join('/')}?${search}`, body, headers };
    });
}

const statuses = new Map();
async function expectAnswer(request) {
  const { status, text } = await send(outfall, request);
  statuses.set(status, (statuses.get(status) ?? 0) + 1);
  expect(status, text + outfall.logs().slice(-1500)).toBeLessThan(500);
}

test(
  'no request that the OpenAPI document suggests makes the server fail or hang, or a worker stick',
  async () => {
    const sink = await startOtlpSink();
    onTestFinished(sink.close);
    const { paths } = await outfall.call('GET', '/openapi.json');

    for await (const request of tour(outfall, { secret: 'v', sinkUrl: sink.url, receiverUrl: sink.url })) {
      const { pattern } = request.endpoint;
      const described = paths[pattern.replace(/:(\w+)/g, '{$1}')][request.method.toLowerCase()];
      let variations = variationsOf(request, described);
      // A connection test is the one route that would connect, so it is always of a backend that does not exist.
      if (pattern.endsWith('/test')) {
        variations = variations
          .filter(({ body }) => !/form|endpoint/i.test(JSON.stringify(body ?? '')))
          .map((varied) => ({ ...varied, path: request.path.replace('/own/', '/absent/') }));
      }
      await fc.assert(fc.property(variations, expectAnswer), { ...runs(6), endOnFailure: true });
      await send(outfall, request);
    }

    expect([...statuses.keys()]).toEqual(expect.arrayContaining([200, 201, 400, 404, 422]));
    expect(await outfall.settled()).toMatchObject({ failures: [] });
    expect(outfall.logs()).not.toContain('"level":"error"');
    if (EFFORT > 1) console.info(statuses);
  },
  TIMEOUT_MS,
);

test(
  'nor does any of the pxt protocol, or any sign-in',
  async () => {
    const web = `${await outfall.organization('orders', 'orders/web')}:orders/web`;
    const more = { since_seconds: 60, limit: 5, base_path: '', receipts: [{ generation: 1 }] };
    const calls = PXT_CALLS.filter(({ type }) => !/^delete_(db|service)$/.test(type));
    const headers = { 'x-api-key': outfall.token, 'outfall-csrf': 'c'.repeat(32) };
    const requests = fc.oneof(
      {
        arbitrary: misshapen(...calls.map((call) => ({ ...pxtBody(call, web), ...more }))).map((body) => [
          '/pxt',
          body,
        ]),
        weight: 9,
      },
      misshapen({ token: `ofl_${'a'.repeat(43)}` }, { link: 'a' }).map((body) => ['/console/session', body]),
    );

    await fc.assert(
      fc.property(requests, ([path, body]) => expectAnswer({ method: 'POST', path, body, headers })),
      runs(150),
    );
  },
  TIMEOUT_MS,
);
