import { setTimeout as sleep } from 'node:timers/promises';
import { startCollector } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { freePort } from '@outfall/testkit/free-port';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { scratchFolder } from '@outfall/testkit/server-process';
import { usageOf } from './process-usage.ts';
import { figure, printTable, repeat } from './report.ts';
import { ROUND, SPANS_PER_TRACE, TelemetryLoad } from './telemetry-load.ts';

const STEADY_SECONDS = 60;
const BURST_TRACES = 20_000;
const DRAIN_MS = 15_000;

/** What dead backends cost the sidecar and its healthy ones. */
export async function collectorFaults(): Promise<void> {
  const [one, seven] = [await measure([1]), await measure([1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4])];
  printTable(
    'The sidecar beside dead backends',
    ['', 'One dead', 'Seven dead, each with its own ratio'],
    Object.entries(one).map(([name, value]) => [name, figure(value), figure(seven[name] ?? Number.NaN)]),
  );
}

/** Beside the dead backends: one that hangs, healthy ones at ratios 1 and 0.1, and files. */
async function measure(deadRatios: readonly number[]): Promise<Record<string, number>> {
  let longestWaitMs = 0;
  const all = await startOtlpSink();
  const hanging = await startOtlpSink({ judge: () => 'hang' });
  const sampled = await startOtlpSink({
    judge({ spans }) {
      for (const { traceId } of spans)
        longestWaitMs = Math.max(longestWaitMs, Date.now() - (load.notable.get(traceId) ?? Infinity));
      return 200;
    },
  });
  const dead = `http://127.0.0.1:${await freePort()}`;
  const backends = [
    [all.url, 1],
    [sampled.url, 0.1],
    [hanging.url, 1],
    ...deadRatios.map((ratio) => [dead, ratio]),
  ];
  const keys = backends.flatMap(([url, ratio], index) => [
    [`OTEL_EXPORTER_OTLP_ENDPOINT__B${index}`, `${url}`],
    [`OTEL_TRACES_SAMPLER_ARG__B${index}`, `${ratio}`],
  ]);
  const builtin = { kind: 'files', directory: await scratchFolder('load') } as const;
  const pod = await startCollector(collectorInputs(Object.fromEntries(keys), { builtin }));
  const load = new TelemetryLoad(pod.url);

  await repeat(STEADY_SECONDS, () => Promise.all([load.sendRound(), sleep(1000)]));
  const steady = usageOf(pod.pid());
  await repeat(BURST_TRACES / ROUND.traces, () => load.sendTraces());
  await sleep(DRAIN_MS);
  const burst = usageOf(pod.pid());
  await pod.crash();
  await Promise.all([all, sampled, hanging].map((sink) => sink.close()));

  const records = load.traces * SPANS_PER_TRACE + load.rounds * (ROUND.logs + ROUND.points);
  const notable = sampled.spans.filter(({ traceId }) => load.notable.has(traceId));
  return {
    'Peak memory under the steady load, MB': steady.peakMb,
    'Peak memory with the burst, MB': burst.peakMb,
    'Records missing at ratio 1': records - all.spans.length - all.logs.length - all.metrics.length,
    'Spans of failed or slow traces missing at ratio 0.1':
      load.notable.size * SPANS_PER_TRACE - notable.length,
    'Requests refused': load.refusals,
    'Longest time from sending such a trace to its arrival, s': longestWaitMs / 1000,
  };
}
