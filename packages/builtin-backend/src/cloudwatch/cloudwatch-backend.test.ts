import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { AWS_TEST_ENVIRONMENT } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { startMoto } from '@outfall/testkit/moto';
import { available } from '@outfall/testkit/parts';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { type BuiltinBackend, builtinBackend, logRecordSchema, spanSchema } from '../index.ts';

const region = 'us-east-1';
const START_MS = Date.now() - 600_000;
const ALL = { since: new Date(START_MS), tail: 200 };
const TRACE = 'ab'.repeat(16);

for (const [name, value] of Object.entries({ ...AWS_TEST_ENVIRONMENT, AWS_PROFILE: undefined }))
  vi.stubEnv(name, value);

function workloads(databaseId) {
  const own = { ...collectorInputs({}).workload, databaseId, id: 'w1' };
  return [own, { ...own, id: 'w12', service: 'api' }];
}

function spanEvent(n, traceId = 'ef'.repeat(16)) {
  const timestamp = START_MS + n;
  const times = `"startTimeUnixNano":${timestamp}000001,"endTimeUnixNano":${timestamp}000004`;
  const rest = `"kind":"SERVER","status":{"code":"ERROR"},"resource":{"attributes":{"pxt.db":"orders"}}`;
  const attributes = `"attributes":{"rows":3,"share":0.5,"big":9007199254740993}`;
  return {
    timestamp,
    message: `{"traceId":"${traceId}","spanId":"01","name":"${n}",${times},${rest},${attributes}}`,
  };
}

const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);
const namesOf = (spans) => spans.map(({ name }) => Number(name));

describe.skipIf(!available('moto'))('against moto', () => {
  let backend: BuiltinBackend;
  let aws: CloudWatchLogs;

  beforeAll(async () => {
    const { endpoint, stop } = await startMoto();
    backend = builtinBackend({ kind: 'cloudwatch', region, endpoint });
    aws = new CloudWatchLogs({ region, endpoint });
    return stop;
  });

  async function put(workload, stream, logEvents) {
    await backend.provision(workload, 'community');
    const target = backend.target(workload);
    await aws.putLogEvents({ logGroupName: target.logGroup, logStreamName: target[stream], logEvents });
  }

  const groupsOf = async (workload) =>
    (await aws.describeLogGroups({ logGroupNamePrefix: backend.target(workload).logGroup })).logGroups;

  test("a database's group follows its plan", async () => {
    const [own, service] = workloads('plan');
    await Promise.all([backend.provision(own, 'community'), backend.provision(service, 'community')]);
    expect(await groupsOf(own)).toMatchObject([{ retentionInDays: 1 }]);

    await backend.provision(own, 'pro');
    expect(await groupsOf(own)).toMatchObject([{ retentionInDays: 7 }]);
  });

  test('a workload reads its own spans, with every digit', async () => {
    const [own, service] = workloads('exact');
    await put(own, 'spanStream', [
      spanEvent(1, TRACE),
      spanEvent(2),
      { timestamp: START_MS + 3, message: 'junk' },
    ]);
    await put(service, 'spanStream', [spanEvent(4, TRACE)]);

    expect(namesOf(await backend.spans(own, ALL))).toEqual([1, 2]);
    expect(spanSchema.array().parse(await backend.spans(own, { ...ALL, trace: TRACE }))).toMatchObject([
      {
        startTimeUnixNano: `${START_MS + 1}000001`,
        durationNano: '3',
        kind: 'SERVER',
        status: { code: 'ERROR', message: null },
        attributes: { rows: 3, share: 0.5, big: '9007199254740993' },
        resource: { 'pxt.db': 'orders' },
      },
    ]);
  });

  test('the newest are found although moto pages from the oldest', async () => {
    const [own] = workloads('paged');
    await put(
      own,
      'spanStream',
      range(0, 350).map((n) => spanEvent(n)),
    );

    expect(namesOf(await backend.spans(own, { ...ALL, tail: 3 }))).toEqual([347, 348, 349]);
    expect(namesOf(await backend.spans(own, { ...ALL, since: new Date(START_MS + 348) }))).toEqual([
      348, 349,
    ]);
  });

  test('a log event of another shape is read as text', async () => {
    const [own] = workloads('logs');
    const record = `{"resource":{},"timeUnixNano":${START_MS}000007,"severityText":"WARN","body":"hello"}`;
    await put(
      own,
      'logStream',
      [record, '{"cut'].map((message, n) => ({ timestamp: START_MS + n, message })),
    );

    expect(logRecordSchema.array().parse(await backend.logs(own, ALL))).toMatchObject([
      { timeUnixNano: `${START_MS}000007`, severity: 'WARN', body: 'hello' },
      { timeUnixNano: `${START_MS + 1}000000`, severity: null, body: '{"cut' },
    ]);
  });

  test('a service takes its streams with it, and a database its group', async () => {
    const [own, service] = workloads('removed');
    for (const workload of [own, service]) await put(workload, 'spanStream', [spanEvent(1)]);

    await backend.remove(service);
    expect([(await backend.spans(own, ALL)).length, (await backend.spans(service, ALL)).length]).toEqual([
      1, 0,
    ]);

    for (const workload of [own, own, service]) await backend.remove(workload);
    expect([await groupsOf(own), await backend.spans(own, ALL)]).toEqual([[], []]);
  });
});

describe('against a stand-in for what moto lacks', () => {
  const [own] = workloads('d');

  async function standIn(answers) {
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push(await json(request));
      const answer = answers[requests.length - 1];
      response.writeHead(answer.__type ? 400 : 200, { 'content-type': 'application/x-amz-json-1.1' });
      response.end(JSON.stringify(answer));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const endpoint = `http://127.0.0.1:${server.address().port}`;
    return { backend: builtinBackend({ kind: 'cloudwatch', region, endpoint }), requests };
  }

  test('a read goes newest first, past empty pages and throttling, and stops when it has enough', async () => {
    const { backend, requests } = await standIn([
      { events: [], nextToken: 'a' },
      { __type: 'ThrottlingException', message: 'Rate exceeded' },
      { events: [spanEvent(9), spanEvent(8)], nextToken: 'b' },
      { events: [spanEvent(7), spanEvent(6)], nextToken: 'c' },
    ]);

    expect(namesOf(await backend.spans(own, { since: new Date(0), tail: 3 }))).toEqual([7, 8, 9]);
    expect(requests.map(({ nextToken }) => nextToken)).toEqual([undefined, 'a', 'a', 'b']);
    expect(requests[0]).toMatchObject({ startFromHead: false, startTime: Date.UTC(2024, 0, 1) });
  });

  test('provisioning again costs one call, and none for the same command', async () => {
    const { backend, requests } = await standIn(Array(5).fill({}));

    await backend.provision(own, 'community', 1);
    await backend.provision(own, 'community', 1);
    await backend.provision(own, 'pro', 2);

    expect(requests.slice(3)).toMatchObject([{ retentionInDays: 1 }, { retentionInDays: 7 }]);
  });

  test("a denied read names the cause, but not the operator's account", async () => {
    const { backend } = await standIn([
      { __type: 'AccessDeniedException', message: 'arn:aws:iam::123456789012' },
    ]);

    const refusal = await backend.logs(own, ALL).catch((error) => error);

    expect(refusal).toMatchObject({ code: 'unavailable', message: expect.stringContaining('AccessDenied') });
    expect(refusal.message).not.toContain('123456789012');
  });
});
