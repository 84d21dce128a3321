import { runApplication } from '@outfall/testkit/application';
import { readMessages } from '@outfall/testkit/kafka';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { test } from 'vitest';
import { eventually, Outfall, SERVICES } from './fixtures/outfall.ts';

const DB = 'pxt://myorg:mydb';
const TRAFFIC = { ordinary: 1000, errors: 20, slow: 20, logs: 50, metrics: 5 };
const TIMEOUT_MS = 240_000;

const DEFAULTS = { OUTFALL_RUNTIME: undefined, OUTFALL_DEBOUNCE_MS: undefined };

test.skipIf(!available('collector')).concurrent(
  'on the embedded default, a save leads by itself to one restart and to telemetry at its backend',
  async (context) => {
    const env = { ...DEFAULTS, OUTFALL_MASTER_KEY: undefined, OUTFALL_OPERATOR_TOKEN: undefined };
    const outfall = await Outfall.start({ stack: 'embedded', env });
    const local = { OUTFALL_URL: undefined, OUTFALL_TOKEN: undefined, OUTFALL_DATA_DIR: outfall.dataDir };

    await doTheMainJob(context, outfall, local);
  },
  TIMEOUT_MS,
);

test.skipIf(!['collector', 'postgres', 'kafka'].every(available)).concurrent(
  'on Postgres and Kafka, with each service in a process of its own, it does the same',
  async (context) => {
    const { expect } = context;
    const outfall = await Outfall.start({
      stack: 'kafka',
      env: DEFAULTS,
      groups: SERVICES.map((name) => [name]),
    });

    await doTheMainJob(context, outfall, {}, async () => {
      await outfall.settled();
      const log = await outfall.history('pxt://');
      for (const [topic, key, stream] of [
        ['changes', 'myorg', 'org-'],
        ['effects', 'myorg:mydb', 'db-'],
      ]) {
        const { OUTFALL_KAFKA_BROKERS: broker, OUTFALL_KAFKA_PREFIX: prefix } = outfall.env;
        const messages = await readMessages([broker], `${prefix}.${topic}`);
        expect(new Set(messages.map((message) => `${message.key}`))).toEqual(new Set([key]));
        const once = [...new Set(messages.map(({ value }) => `${value}`))].map((text) => JSON.parse(text));
        expect(once).toEqual(log.filter((event) => event.stream.startsWith(stream)));
      }

      const WORK_DONE = {
        api: 'outfall_http_request_seconds_count',
        relay: 'outfall_events_published_total',
        projector: 'outfall_events_handled_total',
        'config-worker': 'outfall_events_handled_total',
        'restart-worker': 'outfall_change_to_restart_seconds_count',
      };
      for (const { url, only } of outfall.processes) {
        for (const probe of ['/healthz', '/readyz']) expect((await fetch(url + probe)).status).toBe(200);
        const metrics = await (await fetch(`${url}/metrics`)).text();
        expect(metrics).toMatch(new RegExp(`^${WORK_DONE[only[0]] ?? 'process_start'}\\S* [1-9]`, 'm'));
        expect(metrics).not.toMatch(/myorg|mydb/);
      }
    });
  },
  TIMEOUT_MS,
);

async function doTheMainJob({ expect, onTestFinished }, outfall, env, whileRunning) {
  const sink = await startOtlpSink();
  onTestFinished(() => outfall.stop('SIGKILL').then(sink.close));
  const cli = async (...args) => {
    const { status, stdout, stderr } = await outfall.cli(args, { env });
    expect(status, stderr).toBe(0);
    return stdout;
  };

  await cli('db', 'create', DB);
  await cli('wait');
  await cli(
    ...['secret', 'set', DB],
    'OTEL_EXPORTER_OTLP_HEADERS__GRAFANA=Authorization=Basic%20MTIzNDU2OmdsY19leGFtcGxl',
    'OTEL_EXPORTER_OTLP_PROTOCOL__GRAFANA=http/protobuf',
    'OTEL_TRACES_SAMPLER_ARG__GRAFANA=0.25',
    `OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA=${sink.url}/otlp`,
  );
  await cli('wait');

  const sent = await runApplication((await outfall.podFiles(DB)).env, TRAFFIC);
  const spansOf = (traceId) => sink.spans.filter((span) => span.traceId === traceId).length;
  await eventually(() => expect([...sent.errors, ...sent.slow].map(spansOf)).toEqual(Array(40).fill(2)));

  expect(JSON.parse(await cli('db', 'status', DB, '--json')).workloads).toMatchObject([
    { restarts: 1, pending: false },
  ]);
  const lines = (await cli('history', DB)).trim().split('\n');
  const rows = lines.map((line) => line.trim().split(/\s+/)).sort(([a], [b]) => a - b);
  const [[position, , command], ...effects] = rows.slice(-5);
  expect([command, ...effects.map(([, , type]) => type)]).toEqual([
    'secrets.changed',
    'backends.resolved',
    'config.published',
    'restart.sent',
    'restart.completed',
  ]);
  for (const words of effects) expect(words.join(' ')).toContain(`because of ${position}.`);
  await whileRunning?.();

  // A graceful stop flushes the collector, so after it nothing more is on its way.
  expect(await outfall.stop()).toEqual(outfall.processes.map(() => 0));
  for (const started of outfall.processes) {
    const logged = started
      .output()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(logged.filter(({ level }) => level === 'error')).toEqual([]);
    expect(logged.at(-1)).toMatchObject({ level: 'info', msg: 'Stopped', time: expect.any(String) });
  }

  const kept = sent.ordinary.map(spansOf).filter((count) => count > 0);
  expect(new Set(kept)).toEqual(new Set([2]));
  // Five standard deviations either side of a quarter.
  expect(kept.length).toBeGreaterThan(180);
  expect(kept.length).toBeLessThan(320);
  expect(new Set(sink.logs.map(({ body }) => body)).size).toBe(TRAFFIC.logs);
  expect(
    new Set(sink.metrics.map(({ name }) => name).filter((name) => name.startsWith('counter.'))).size,
  ).toBe(TRAFFIC.metrics);
  expect(new Set(sink.requests.map(({ path, headers }) => `${path} ${headers.authorization}`))).toEqual(
    new Set(
      ['traces', 'metrics', 'logs'].map((signal) => `/otlp/v1/${signal} Basic MTIzNDU2OmdsY19leGFtcGxl`),
    ),
  );
  for (const { resource } of [...sink.spans, ...sink.logs, ...sink.metrics]) {
    expect(resource).toMatchObject({
      'pxt.org': 'myorg',
      'pxt.db': 'mydb',
      'k8s.namespace.name': 'myorg',
      'k8s.pod.name': 'mydb',
    });
  }
}
