import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Page } from '@outfall/contract';
import type { EffectEvent } from '@outfall/domain';
import { logRecord, newTraceId, span } from '@outfall/testkit/otlp-requests';
import type { Stage } from './stage.ts';

const URI = 'pxt://org0:db1';
const DB = '/v1/orgs/org0/dbs/db1';

/** One trace of `size.spans` spans and as many log records, in the files that a collector would have written. */
export async function timeTelemetry(stage: Stage): Promise<void> {
  const { outfall, size } = stage;
  const { items } = await outfall.call<Page<EffectEvent>>('GET', `${DB}/events?type=start`);
  const { databaseId = '', id = '' } = items[0]?.data.workload ?? {};
  const store = (name: string, batch: object): Promise<void> =>
    writeFile(
      join(outfall.env.OUTFALL_DATA_DIR ?? '', 'telemetry', databaseId, id, name),
      `${JSON.stringify(batch)}\n`,
    );

  const traceId = newTraceId();
  const idOf = (index: number): string => index.toString(16).padStart(16, 'f');
  const spans = Array.from({ length: size.spans }, (_, index) => {
    const parentSpanId = index === 0 ? undefined : idOf(Math.floor((index - 1) / 3));
    return span({
      traceId,
      spanId: idOf(index),
      parentSpanId,
      name: `step ${index}`,
    });
  });
  const logRecords = spans.map((_, index) => logRecord(`line ${index}`));
  await store('spans.jsonl', { resourceSpans: [{ scopeSpans: [{ spans }] }] });
  await store('logs.jsonl', { resourceLogs: [{ scopeLogs: [{ logRecords }] }] });

  await stage.get('One trace', `${DB}/spans?trace=${traceId}&tail=${size.spans}`);
  await stage.cli('One trace', `db spans ${URI} --trace ${traceId}`);
  await stage.page('One trace', `org0:db1/traces?trace=${traceId}`, (page) =>
    page.getByText('step 0').waitFor(),
  );
  await stage.get('Logs', `${DB}/logs?tail=${size.spans}`);
  await stage.cli('Logs', `db logs ${URI} --tail ${size.spans}`);
  await stage.page('Logs', `org0:db1/logs?tail=${size.spans}`, (page) =>
    page
      .getByText(/line \d/)
      .first()
      .waitFor(),
  );
}
