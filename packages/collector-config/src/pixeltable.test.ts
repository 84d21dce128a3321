import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startCollector } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { readRecords } from '@outfall/testkit/otlp-records';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { runPixeltableInsert } from '@outfall/testkit/pixeltable-insert';
import { scratchFolder } from '@outfall/testkit/server-process';
import { expect, onTestFinished, test } from 'vitest';

test.skipIf(!available('collector') || !available('pixeltable'))(
  'a real Pixeltable insert arrives with its attributes, and only its own metrics reach the built-in backend',
  { timeout: 180_000 },
  async () => {
    const sink = await startOtlpSink();
    onTestFinished(sink.close);
    const directory = await scratchFolder('builtin');
    const collector = await startCollector(
      collectorInputs(
        { OTEL_EXPORTER_OTLP_ENDPOINT: sink.url, OTEL_TRACES_SAMPLER_ARG: '1' },
        { builtin: { kind: 'files', directory } },
      ),
    );
    onTestFinished(collector.crash);

    await runPixeltableInsert(collector.applicationEnv, 7);
    await collector.stop();

    const stored = async (name: string) =>
      (await readFile(join(directory, name), 'utf8'))
        .trim()
        .split('\n')
        .map((line) => readRecords(JSON.parse(line)));
    const storedSpans = (await stored('spans.jsonl')).flatMap(({ spans }) => spans);
    const storedMetrics = (await stored('metrics.jsonl')).flatMap(({ metrics }) => metrics);

    for (const spans of [sink.spans, storedSpans]) {
      expect(spans.find(({ name }) => name === 'pixeltable.insert')).toMatchObject({
        attributes: { 'pxt.num_rows': 7 },
        resource: {
          'pxt.org': 'acme',
          'pxt.db': 'orders',
          'k8s.namespace.name': 'tenant-acme',
          'k8s.pod.name': 'orders',
        },
      });
    }
    expect(sink.logs).not.toHaveLength(0);
    expect(new Set(sink.metrics.map(({ scope }) => scope))).toEqual(
      new Set(['pixeltable', 'another.library']),
    );
    expect(new Set(storedMetrics.map(({ scope }) => scope))).toEqual(new Set(['pixeltable']));
  },
);
