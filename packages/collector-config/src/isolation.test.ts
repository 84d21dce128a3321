import { readFile } from 'node:fs/promises';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { freePort } from '@outfall/testkit/free-port';
import { gauge, keyValues, logRecord, send, span } from '@outfall/testkit/otlp-requests';
import { available } from '@outfall/testkit/parts';
import { expect } from 'vitest';
import { test, times, until } from './fixtures/pod.ts';
import { COLLECTOR_MEMORY_MIB } from './index.ts';

const PADDING = keyValues({
  'code.file.path': '/app/films/ingest.py',
  'code.function.name': 'insert_rows',
  'code.line.number': 412,
  detail: 'x'.repeat(200),
});

async function peakMemoryMib(pid: number) {
  return Number(/VmHWM:\s+(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

test.skipIf(!available('collector'))(
  'with one backend dead and one hanging, the others get every record once, in bounded memory, through a restart',
  { timeout: 240_000 },
  async ({ sink, collector }) => {
    const [all, sampled, hanging] = [
      await sink(),
      await sink({ protocol: 'grpc' }),
      await sink({ judge: () => 'hang' }),
    ];
    const pod = await collector(
      collectorInputs({
        OTEL_TRACES_SAMPLER_ARG: '1',
        OTEL_EXPORTER_OTLP_ENDPOINT__ALL: all.url,
        OTEL_EXPORTER_OTLP_ENDPOINT__DEAD: `http://127.0.0.1:${await freePort()}`,
        OTEL_EXPORTER_OTLP_ENDPOINT__HANGING: hanging.url,
        OTEL_EXPORTER_OTLP_ENDPOINT__SAMPLED: sampled.url,
        OTEL_EXPORTER_OTLP_PROTOCOL__SAMPLED: 'grpc',
        OTEL_TRACES_SAMPLER_ARG__SAMPLED: '0',
      }),
    );
    let sent = 0;
    let retries = 0;
    async function sendRound() {
      const names = times(500, () => `${sent++}`);
      retries += await send(
        pod.url,
        'traces',
        names.map((name, index) =>
          span({ name, attributes: PADDING, error: index % 10 === 0 ? 'no' : undefined }),
        ),
      );
      retries += await send(
        pod.url,
        'logs',
        names.map((name) => logRecord(name, PADDING)),
      );
      retries += await send(
        pod.url,
        'metrics',
        names.map((name) => gauge(name, 1, PADDING)),
      );
    }
    const overflowingQueues = async () =>
      (await pod.metrics()).match(/^otelcol_exporter_enqueue_failed.*(DEAD|HANGING).* [1-9]\S*$/gm)?.length;

    // The load lasts until every queue of both has overflowed, and as long again. It keeps pace with the
    // healthy sinks, which share this process and would otherwise be slow backends themselves.
    async function sustain(done: () => Promise<boolean> | boolean) {
      while (!(await done())) {
        await sendRound();
        await until(() =>
          [all.spans, all.logs, all.metrics, sampled.logs, sampled.metrics].every(
            ({ length }) => length >= sent - 3000,
          ),
        );
      }
    }
    await sustain(async () => (await overflowingQueues()) === 6);
    const sentAtOverflow = sent;
    await sustain(() => sent >= 2 * sentAtOverflow);
    if (process.platform === 'linux')
      expect(await peakMemoryMib(pod.pid())).toBeLessThan(COLLECTOR_MEMORY_MIB);
    await pod.stop();
    await pod.start();
    await sendRound();
    await until(
      () =>
        sampled.spans.length >= sent / 10 &&
        [all.spans, all.logs, all.metrics].every(({ length }) => length >= sent),
    );

    const numbers = (names: unknown[]) => names.map(Number).sort((a, b) => a - b);
    const everything = times(sent, (index) => index);
    expect(retries).toBe(0);
    expect(numbers(all.spans.map(({ name }) => name))).toEqual(everything);
    expect(numbers(sampled.spans.map(({ name }) => name))).toEqual(
      everything.filter((index) => index % 10 === 0),
    );
    for (const { logs, metrics } of [all, sampled]) {
      expect(numbers(logs.map(({ body }) => body))).toEqual(everything);
      expect(numbers(metrics.map(({ name }) => name))).toEqual(everything);
    }
  },
);
