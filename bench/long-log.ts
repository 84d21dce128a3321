import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Rebuild, Status } from '@outfall/contract';
import type { Bench } from './bench.ts';
import { targetsOf } from './contenders/contender.ts';
import { type Outfall, startOutfall } from './contenders/outfall.ts';
import { query } from './contenders/query.ts';
import { usageOf } from './process-usage.ts';
import { figure, printTable, quantile, repeat, spread, timedMs } from './report.ts';
import { writeLoad } from './write-load.ts';

const TARGETS = targetsOf(1, 1000);
const ORG = '/v1/orgs/org0';
const FILTERS = [
  '',
  'key=OPENAI_API_KEY',
  'key=RARE',
  'backend=GRAFANA',
  'actor=nobody',
  'type=restart.failed',
  'until=1d',
];

/** Reads and replays of one organization whose 1,000 databases have been saved to again and again. */
export async function longLog(bench: Bench): Promise<void> {
  const databaseUrl = await bench.database();
  const writer = await startOutfall({ databaseUrl });
  await writer.create(TARGETS);
  const headOf = async (outfall: Outfall): Promise<number> =>
    (await outfall.call<Status>('GET', '/v1/status')).head;
  while ((await headOf(writer)) < bench.events)
    await writeLoad(writer, { clients: 64, seconds: 5, targets: TARGETS });
  await writer.quiet?.();
  await writer.stop();
  await query(databaseUrl, 'vacuum analyze');

  const outfall = await startOutfall({ env: writer.env });
  const firstWriteMs = await timedMs(() =>
    outfall.call('PATCH', `${ORG}/dbs/db0/secrets`, { set: { FIRST: '1' } }),
  );
  await outfall.quiet?.();
  const head = await headOf(outfall);
  const rate = async (work: () => Promise<unknown>): Promise<string> =>
    spread(await repeat(Math.min(bench.rounds, 3), async () => (head * 1000) / (await timedMs(work))));
  const p99 = async (times: number, path: () => string): Promise<string> =>
    figure(quantile(await repeat(times, () => timedMs(() => outfall.call('GET', path()))), 0.99));
  const anyDatabase = (): string => `${ORG}/dbs/db${randomInt(TARGETS.length)}`;

  const rows = [
    ['First write after a start, ms', figure(firstWriteMs)],
    ['Rebuild, events/s', await rate(() => rebuild(outfall))],
    ['Verify, events/s', await rate(() => outfall.call('GET', '/v1/audit/verify'))],
    ['Export, events/s', await rate(() => exportAll(outfall))],
    ["The server's peak memory through those, MB", figure(usageOf(outfall.process.pid).peakMb)],
    [
      'Backends as of a position, p99 ms',
      await p99(200, () => `${anyDatabase()}/backends?at=${randomInt(2 * TARGETS.length * 5, head)}`),
    ],
  ];
  for (const filter of FILTERS) {
    const [database, organization] = [
      await p99(100, () => `${anyDatabase()}/events?${filter}`),
      await p99(5, () => `${ORG}/events?${filter}`),
    ];
    rows.push([
      `History page${filter && ` with \`${filter}\``}, p99 ms`,
      `database ${database}, organization ${organization}`,
    ]);
  }
  await outfall.stop();
  printTable(`A log of ${figure(head)} events`, ['Work', 'Result'], rows);
}

async function rebuild(outfall: Outfall): Promise<void> {
  let latest = await outfall.call<Rebuild>('POST', '/v1/replay/rebuild');
  for (; latest.state === 'running'; await sleep(100))
    latest = await outfall.call('GET', '/v1/replay/rebuild');
  if (latest.error) throw new Error(latest.error);
}

async function exportAll({ url, headers }: Outfall): Promise<void> {
  const response = await fetch(`${url}/v1/audit/export`, { headers });
  if (!response.ok) throw new Error(await response.text());
  await response.body?.pipeTo(new WritableStream());
}
