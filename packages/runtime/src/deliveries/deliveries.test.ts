import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Secret } from '@outfall/domain';
import { freePort } from '@outfall/testkit/free-port';
import { gauge, logRecord, send, span } from '@outfall/testkit/otlp-requests';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { filesRuntime } from '../files-runtime.ts';
import { database, PATIENTLY, running, TestMachine } from '../fixtures/machine.ts';
import { podDeliveriesSchema } from './deliveries.ts';
import { DeliveryTally } from './delivery-tally.ts';
import { describeExportFailure } from './export-failure.ts';

const orders = database('orders');

/** Answers by the first segment of the path. */
async function awkwardBackend() {
  const server = createServer((request, response) => {
    const [, manner] = request.url.split('/');
    const message = `bad token ${request.headers.authorization}`;
    if (manner === 'partial') {
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ partialSuccess: { rejectedLogRecords: '1', errorMessage: message } }));
    } else if (manner === 'echo') {
      // A google.rpc.Status, whose message the collector puts in its log.
      response.writeHead(401, { 'content-type': 'application/x-protobuf' });
      response.end(Buffer.concat([Buffer.from([0x12, message.length]), Buffer.from(message)]));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

describe.skipIf(!available('collector'))('with the real collector', () => {
  test('another process can tell what each backend got, and why not', async () => {
    const [healthy, grpc] = [
      await startOtlpSink(),
      await startOtlpSink({ protocol: 'grpc', judge: () => 401 }),
    ];
    const awkward = await awkwardBackend();
    const machine = await TestMachine.create();
    onTestFinished(() => Promise.all([healthy.close(), grpc.close()]));
    const runtime = await machine.supervise();
    const revision = await machine.publish(orders, {
      OTEL_EXPORTER_OTLP_ENDPOINT: healthy.url,
      OTEL_TRACES_SAMPLER_ARG: '1',
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT__ECHO: `http://${awkward}/echo`,
      OTEL_EXPORTER_OTLP_HEADERS__ECHO: 'Authorization=hunter2',
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT__PARTIAL: `http://${awkward}/partial`,
      OTEL_EXPORTER_OTLP_HEADERS__PARTIAL: 'Authorization=hunter2',
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT__HANGING: `http://${awkward}/hang`,
      OTEL_EXPORTER_OTLP_TIMEOUT__HANGING: '1000',
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT__PLAIN: `https://${awkward}/logs`,
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT__DEAD: `http://127.0.0.1:${await freePort()}/logs`,
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT__GRPC: grpc.url,
      OTEL_EXPORTER_OTLP_PROTOCOL__GRPC: 'grpc',
    });
    await runtime.apply(orders, running(1, revision));
    await runtime.reaches(orders, 'done');
    const url = `http://127.0.0.1:${(await runtime.ports(orders)).http}`;

    await send(url, 'logs', [logRecord('a'), logRecord('b'), logRecord('c')]);
    await send(url, 'traces', [span(), span()]);
    await send(url, 'metrics', [gauge('rows', 1)]);

    const reader = machine.runtime();
    const byDestination = async () => {
      const [pod] = podDeliveriesSchema.array().parse(await reader.deliveries(orders));
      return Object.fromEntries(pod.deliveries.map((each) => [`${each.backend} ${each.signal}`, each]));
    };
    const error = (text, retrying) => ({ message: expect.stringContaining(text), retrying });
    await expect.poll(byDestination, PATIENTLY).toMatchObject({
      'default logs': { sent: 3, failed: 0, queuedBytes: 0, lastError: null },
      'default traces': { sent: 2 },
      'default metrics': { sent: 1 },
      'ECHO logs': { sent: 0, failed: 3, lastError: error('HTTP 401', false) },
      'GRPC logs': { sent: 0, failed: 3, lastError: error('gRPC Unauthenticated', false) },
      'PARTIAL logs': { sent: 2, failed: 1, lastError: error('rejected some', false) },
      'HANGING logs': { sent: 0, lastError: error('in time', true) },
      'PLAIN logs': { sent: 0, lastError: error('does not speak TLS', true) },
      'DEAD logs': { sent: 0, failed: 0, lastError: error('connection was refused', true) },
    });
    expect((await byDestination())['DEAD logs'].queuedBytes).toBeGreaterThan(0);
    const stored = join(machine.dataDir, 'pods/acme/orders/database/workload-orders1/deliveries.json');
    expect(await readFile(stored, 'utf8')).not.toContain('hunter2');

    await runtime.remove(orders);
    expect(await reader.deliveries(orders)).toEqual([]);
  });

  test('a reading that is old, or of a collector that has ended, is not passed off as current', async () => {
    const machine = await TestMachine.create();
    const runtime = await machine.supervise();
    await runtime.apply(orders, running(1, await machine.publish(orders)));
    await runtime.reaches(orders, 'done');
    expect(await runtime.deliveries(orders)).toMatchObject([{ known: true }]);

    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
    const aMinuteLater = await runtime.deliveries(orders).finally(() => clock.mockRestore());
    await runtime.stop();

    expect(aMinuteLater).toMatchObject([{ known: false }]);
    expect(await runtime.deliveries(orders)).toMatchObject([{ known: false }]);
  });
});

test('under another supervisor, deliveries are not known', async () => {
  const runtime = filesRuntime(await TestMachine.create({ installed: false }));
  await runtime.publish(orders, { id: 'a', collector: new Secret('{}'), environment: new Map() });
  await runtime.apply(orders, running(1, 'a'));

  expect(await runtime.deliveries(orders)).toMatchObject([{ known: false, revision: 'a' }]);
});

test.each([
  [
    'Post "https://a.example/v1/logs": dial tcp: lookup a.example on 10.0.0.10:53: no such host',
    'does not resolve',
  ],
  ['tls: failed to verify certificate: x509: certificate signed by unknown authority', 'not trusted'],
  ['remote error: tls: certificate required', 'client certificate'],
  [
    'rpc error: code = Unavailable desc = request to http://a responded with HTTP Status Code 503',
    'HTTP 503',
  ],
  ['rpc error: code = Unimplemented desc = unknown service', 'gRPC Unimplemented'],
  ['sending queue is full', 'queue is full'],
  ['element size too large', 'than the queue holds'],
])('%s', (error, words) => {
  expect(describeExportFailure(error)).toContain(words);
});

test("nothing of a backend's answer gets through, wherever it stands", async () => {
  const lead = fc.constantFrom(
    '',
    'rpc error: code = ',
    'responded with HTTP Status Code 401, Message=',
    'x509: ',
  );
  await fc.assert(
    fc.property(lead, fc.stringMatching(/^\w{12,40}$/), fc.string(), (before, credential, after) => {
      const tally = new DeliveryTally();
      tally.note(after);
      tally.note(
        JSON.stringify({
          ts: '2026-01-01T01:00:00.000+0100',
          msg: 'Exporting failed. Dropping data.',
          'otelcol.component.id': 'otlp_http/logs/A',
          error: before + credential + after,
        }),
      );

      expect(tally.deliveries('')).toMatchObject([
        { backend: 'A', lastError: { at: '2026-01-01T00:00:00.000Z' } },
      ]);
      expect(JSON.stringify(tally.deliveries(''))).not.toContain(credential);
    }),
    { seed: 1 },
  );
});
