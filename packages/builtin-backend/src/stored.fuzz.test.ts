import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { damaged, misshapen, runs } from '@outfall/testkit/fuzz';
import { scratchFolder } from '@outfall/testkit/server-process';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { logRecordFrom, spanFrom } from './cloudwatch/stored-json.ts';
import { LOGS, readNewest, SPANS } from './files/read-newest.ts';
import { logRecordSchema, spanSchema } from './records.ts';

const TIME = '1800000000000000000';
const ids = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16) };
const times = { startTimeUnixNano: TIME, endTimeUnixNano: TIME };
const attributes = [{ key: 'k', value: { arrayValue: { values: [{ intValue: '1' }] } } }];
const span = { ...ids, ...times, name: 'n', kind: 2, status: { code: 2 }, events: [{ timeUnixNano: TIME }] };
const logRecord = {
  ...ids,
  timeUnixNano: TIME,
  severityNumber: 9,
  severityText: 'I',
  body: { stringValue: 'b' },
};

const spoilt = (stored) =>
  fc.oneof(
    damaged(JSON.stringify(stored)),
    misshapen(stored).map((value) => JSON.stringify(value ?? null)),
  );

test.each([
  [
    'spans',
    SPANS,
    spanSchema,
    { resourceSpans: [{ resource: { attributes }, scopeSpans: [{ spans: [span] }] }] },
  ],
  [
    'logs',
    LOGS,
    logRecordSchema,
    { resourceLogs: [{ scopeLogs: [{ logRecords: [{ ...logRecord, attributes }] }] }] },
  ],
])('a damaged line of %s hides none of the others', async (name, store, schema, batch) => {
  const folder = await scratchFolder('fuzz');
  const sound = JSON.stringify(batch);
  await fc.assert(
    fc.property(spoilt(batch), async (line) => {
      await writeFile(join(folder, `${name}.jsonl`), `${sound}\n${line}\n${sound}\n`);
      const records = await readNewest(folder, store, { since: new Date(0), tail: 100 });
      expect(records.length).toBeGreaterThanOrEqual(2);
      for (const record of records) schema.parse(record);
    }),
    runs(150),
  );
});

test('whatever CloudWatch holds is a span or none, and always a log record', async () => {
  const origin = { attributes: { k: 1 }, scope: { name: 's' }, resource: { attributes: { k: 'v' } } };
  await fc.assert(
    fc.property(spoilt({ ...span, ...origin }), spoilt({ ...logRecord, ...origin }), (asSpan, asLog) => {
      spanSchema.optional().parse(spanFrom(asSpan));
      expect(logRecordSchema.parse(logRecordFrom(asLog, 1)).timeUnixNano).toMatch(/^\d+$/);
    }),
    runs(300),
  );
});
