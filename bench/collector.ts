import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { DeliveryTally } from '@outfall/runtime';
import { type RunningCollector, startCollector } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import type { Bench } from './bench.ts';
import { usageOf } from './process-usage.ts';
import { printTable, repeat, spread } from './report.ts';
import { ROUND, SPANS_PER_TRACE, TelemetryLoad } from './telemetry-load.ts';

const BACKENDS = [1, 3, 10];
/** Longer than spans are grouped, so that the sampler is at work in both phases. */
const PHASE_MS = 10_000;
const DRAIN_MS = 1000;
const ROUND_RECORDS = ROUND.traces * SPANS_PER_TRACE + ROUND.logs + ROUND.points;

/** The sidecar on the one core that its container gets: at one round a second, then as fast as it accepts them. */
export async function collector(bench: Bench): Promise<void> {
  // It reads nothing, so that ten backends leave the collector its core.
  const sink = createServer((request, response) => request.resume().on('end', () => response.end()));
  await once(sink.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(sink.address() as AddressInfo).port}`;

  const columns: Record<string, number>[][] = [];
  for (const backends of BACKENDS)
    columns.push(await repeat(Math.min(bench.rounds, 3), () => measure(url, backends)));
  sink.close();
  printTable(
    'The sidecar',
    ['Backends', ...BACKENDS.map(String)],
    Object.keys(columns[0]?.[0] ?? {}).map((name) => [
      name,
      ...columns.map((rounds) => spread(rounds.map((figures) => figures[name] ?? Number.NaN))),
    ]),
  );
}

async function measure(url: string, backends: number): Promise<Record<string, number>> {
  const keys = Array.from({ length: backends }, (_, index) => [
    `OTEL_EXPORTER_OTLP_ENDPOINT__B${index}`,
    url,
  ]);
  const pod = await startCollector(collectorInputs(Object.fromEntries(keys)), { GOMAXPROCS: '1' });
  const load = new TelemetryLoad(pod.url);
  const idle = usageOf(pod.pid());

  await repeat(PHASE_MS / 1000, () => Promise.all([load.sendRound(), sleep(1000)]));
  const steady = usageOf(pod.pid());

  const [roundsBefore, startedAt] = [load.rounds, performance.now()];
  while (performance.now() - startedAt < PHASE_MS) await load.sendRound();
  const perSecond = (1000 * ROUND_RECORDS * (load.rounds - roundsBefore)) / (performance.now() - startedAt);
  await sleep(DRAIN_MS);

  const figures = {
    'Memory when idle, MB': idle.residentMb,
    [`At ${ROUND_RECORDS} records/s: % of a core`]: (100 * (steady.cpuMs - idle.cpuMs)) / PHASE_MS,
    [`At ${ROUND_RECORDS} records/s: peak memory, MB`]: steady.peakMb,
    'Flat out: records/s': perSecond,
    'Flat out: peak memory, MB': usageOf(pod.pid()).peakMb,
    'Records lost': await countLost(pod, backends * load.rounds * (ROUND.logs + ROUND.points)),
  };
  await pod.crash();
  return figures;
}

/** Log records and points that no backend took, and spans that an exporter gave up. */
async function countLost(pod: RunningCollector, due: number): Promise<number> {
  const deliveries = new DeliveryTally().deliveries(await pod.metrics());
  return deliveries.reduce(
    (lost, { signal, sent, failed }) => lost + (signal === 'traces' ? failed : -sent),
    due,
  );
}
