// The whole path on loopback: a save, a restart, and an application's telemetry arriving through the real collector.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findCollector } from '@outfall/collector-binary';
import { runApplication } from '@outfall/testkit/application';
import { type OtlpSink, startOtlpSink } from '@outfall/testkit/otlp-sink';
import { type OutfallProcess, spawnOutfall } from '@outfall/testkit/outfall-process';

const BIN = process.argv[2] ?? join(import.meta.dirname, '..', 'dist', 'outfall.js');
const DATABASE = 'pxt://acme:orders';
const AUTHORIZATION = 'Bearer demo-token';
const TRAFFIC = { ordinary: 200, errors: 5, slow: 5, logs: 10, metrics: 3 };
const ARRIVAL_DEADLINE_MS = 60_000;

const interrupted = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort());

const dataDir = await mkdtemp(join(tmpdir(), 'outfall-demo-'));
const sink = await startOtlpSink({
  judge: ({ headers }) => (headers.authorization === AUTHORIZATION ? 200 : 401),
});
let server: OutfallProcess | undefined;
try {
  if (!(await findCollector())) {
    step('Install the collector. This happens once, and can take some minutes');
    await outfall(process.env, 'collector', 'install');
  }
  step('Start Outfall, and a backend that demands a token');
  server = await spawnOutfall(BIN, { OUTFALL_DATA_DIR: dataDir, OUTFALL_COLLECTOR: await findCollector() });
  console.log(`Outfall is at ${server.url}, and the backend at ${sink.url}.`);
  await show(server.url, sink);
} catch (error) {
  console.error(
    interrupted.signal.aborted ? '\nInterrupted.' : `\nThe demo failed: ${(error as Error).message}`,
  );
  process.exitCode = 1;
} finally {
  await server?.stop();
  await sink.close();
  await rm(dataDir, { recursive: true, force: true });
}

async function show(url: string, backend: OtlpSink): Promise<void> {
  // Naming the server keeps the commands away from one that the user has logged in to.
  const token = await readFile(join(dataDir, 'operator.token'), 'utf8');
  const env = { ...process.env, OUTFALL_URL: url, OUTFALL_TOKEN: token };

  step('Create a database');
  await outfall(env, 'db', 'create', DATABASE, '--wait');

  step('Set three secrets. The database restarts by itself, with a new collector config');
  const secrets = [
    `OTEL_EXPORTER_OTLP_HEADERS__DEMO=Authorization=${encodeURIComponent(AUTHORIZATION)}`,
    'OTEL_TRACES_SAMPLER_ARG__DEMO=0.25',
    `OTEL_EXPORTER_OTLP_ENDPOINT__DEMO=${backend.url}`,
  ];
  await outfall(env, 'secret', 'set', DATABASE, ...secrets, '--wait');

  step("Run an application on the OpenTelemetry SDK, with the pod's environment");
  const podEnv = await readFile(join(dataDir, 'pods/acme/orders/database/current/env.json'), 'utf8');
  const sent = await runApplication(JSON.parse(podEnv), TRAFFIC);
  await untilArrived(backend, [...sent.errors, ...sent.slow]);
  console.log('The backend received:');
  console.log(`  ${arrived(backend, sent.errors)} of ${TRAFFIC.errors} traces with an error`);
  console.log(`  ${arrived(backend, sent.slow)} of ${TRAFFIC.slow} slow traces`);
  console.log(`  ${arrived(backend, sent.ordinary)} of ${TRAFFIC.ordinary} ordinary traces, sampled at 0.25`);
  console.log(`  ${backend.logs.length} log records and ${backend.metrics.length} metrics`);

  step('Ask Outfall what was sent, read a trace back, and see why the database restarted');
  await outfall(env, 'backend', 'status', DATABASE, 'DEMO');
  await outfall(env, 'db', 'spans', DATABASE, '--trace', `${sent.errors[0]}`);
  await outfall(env, 'history', DATABASE);
}

function step(title: string): void {
  interrupted.signal.throwIfAborted();
  console.log(`\n# ${title}`);
}

async function outfall(env: NodeJS.ProcessEnv, ...args: string[]): Promise<void> {
  console.log(`\n$ outfall ${args.join(' ')}`);
  const child = spawn(process.execPath, [BIN, ...args], {
    env,
    stdio: 'inherit',
    signal: interrupted.signal,
  });
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error(`outfall ${args[0]} ended with status ${status}.`);
}

function arrived({ spans }: OtlpSink, traceIds: readonly string[]): number {
  const seen = new Set(spans.map(({ traceId }) => traceId));
  return traceIds.filter((id) => seen.has(id)).length;
}

/** Until every trace that must be kept is there, and a pause has brought nothing more. */
async function untilArrived(backend: OtlpSink, kept: readonly string[]): Promise<void> {
  const deadline = Date.now() + ARRIVAL_DEADLINE_MS;
  for (let requests = -1; requests < backend.requests.length || arrived(backend, kept) < kept.length;) {
    if (Date.now() > deadline) throw new Error('The telemetry did not arrive within a minute.');
    requests = backend.requests.length;
    await sleep(2000, undefined, { signal: interrupted.signal });
  }
}
