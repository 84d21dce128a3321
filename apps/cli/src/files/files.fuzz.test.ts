import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EVENT_SOURCE, Refusal } from '@outfall/domain';
import { chainHash, eventId, NO_HASH } from '@outfall/event-store';
import { damaged, EFFORT, misshapen, pumped, runs } from '@outfall/testkit/fuzz';
import { scratchFolder } from '@outfall/testkit/server-process';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readCheckpointFile } from './checkpoint-file.ts';
import { verifyExport } from './export-file.ts';
import { findProject } from './project-file.ts';
import { readSecretsFile } from './secrets-file.ts';

const VALUE = 'hunter2';
const folder = await scratchFolder('fuzz');

function saved(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

let previous = NO_HASH;
const EVENTS = [1, 2].map((position) => {
  const event = {
    position,
    epoch: 1,
    stream: 'fleet',
    streamversion: position,
    time: '2027-01-04T09:30:00.000Z',
    type: 'outfall.key.rotated.v1',
    subject: 'pxt://',
    actor: 'operator',
    data: { requestId: 'r', rewrapped: 1, masterKeyId: 'k' },
  };
  previous = chainHash(previous, event);
  const envelope = { specversion: '1.0', source: EVENT_SOURCE, datacontenttype: 'application/json' };
  return { ...envelope, ...event, hash: previous, id: eventId(previous) };
});
const linesOf = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
const verify = (text) => verifyExport([Buffer.from(text)]);

/** Nothing if it is refused, which it must be without quoting a value. */
async function attempt(read, text) {
  try {
    return await read(text);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    expect(error.message).not.toContain(VALUE);
  }
}

describe.each([
  [
    'a .env file',
    (text) => readSecretsFile(Buffer.from(text)),
    `# c\nexport A=${VALUE} # d\nB="${VALUE}\\n\nx"\r\nC='${VALUE}'\n`,
  ],
  [
    'a JSON file of secrets',
    (text) => readSecretsFile(Buffer.from(text)),
    `{"A": "${VALUE}", // c\n"B": 1.50, "C": true,}`,
  ],
  [
    'a project file',
    (text) => saved('pixeltable.toml', text) && findProject(folder),
    `key = "${VALUE}"\n[[pixeltable.database]]\nname = "pxt://a:b"\ndb_exporter_otlp_protocol = 'grpc'\nx = { y = [1] }\n`,
  ],
  [
    'a checkpoint',
    (text) => readCheckpointFile(saved('checkpoint', text)),
    JSON.stringify({ scope: 'pxt://', position: 2, digest: 'a'.repeat(64) }),
  ],
  ['an export', verify, linesOf(EVENTS)],
])('%s', (_, read, sample) => {
  test('is read or refused, however it is damaged', async () => {
    expect(await read(sample)).toBeDefined();
    await fc.assert(
      fc.property(damaged(sample), async (text) => void (await attempt(read, text))),
      runs(200),
    );
  });

  test('is read or refused, however long a run of one thing it has', async () => {
    for (const text of pumped(sample, EFFORT > 1 ? 2 ** 20 : 2 ** 15)) await attempt(read, text);
  });
});

test('an export passes only with the events that it had', async () => {
  expect(await verify(linesOf(EVENTS))).toMatchObject({ ok: true, events: 2 });
  const [first, second] = EVENTS;
  const edits = fc.oneof(
    misshapen(first).map((event) => linesOf([event ?? null, second])),
    misshapen(second).map((event) => linesOf([first, event ?? null])),
    damaged(linesOf(EVENTS)),
  );
  await fc.assert(
    fc.property(edits, async (text) => {
      if (!(await attempt(verify, text))?.ok) return;
      const events = text.split(/[\r\n]/).flatMap((line) => (line.trim() ? JSON.parse(line.trim()) : []));
      expect(events).toEqual(EVENTS.slice(0, events.length));
    }),
    runs(300),
  );
});
