import { setTimeout as sleep } from 'node:timers/promises';
import { Secret } from '@outfall/domain';
import { readEvents, readHead } from '@outfall/event-store';
import type { Db, Schema } from '@outfall/migrations';
import { connectServer } from '@outfall/postgres';
import { sql } from 'kysely';
import { pino } from 'pino';
import type { Bench } from './bench.ts';
import { targetsOf } from './contenders/contender.ts';
import { type Outfall, startOutfall } from './contenders/outfall.ts';
import { emmettRebuild } from './long-log/emmett-rebuild.ts';
import { fillLog } from './long-log/fill.ts';
import { DATABASES, ORG, timePages } from './long-log/pages.ts';
import { exportAll, plainRead, rebuild, verify } from './long-log/replays.ts';
import { usageOf } from './process-usage.ts';
import { figure, printColumns, repeat, spread, timedMs } from './report.ts';

/** Emmett gets only the log's last events, or it would take minutes. */
const EMMETT_EVENTS = 24_000;
const STARTS = 3;
const RESYNC_MS = 8000;

type Column = Map<string, string>;

/**
 * One organization with 1,000 databases, as its log grows from a fifth of `events` to twice that. Half of the
 * events are its own stream's. Pages are timed at the ends, and replays in all but the last.
 */
export async function longLog(bench: Bench): Promise<void> {
  const databaseUrl = await bench.database();
  const postgres = connectServer<Schema>(new Secret(databaseUrl), pino(), { queryTimeoutMs: 0 });
  const { db, close } = postgres;
  const env = await createOrganization(databaseUrl);
  const settled = (await readHead(db)).position;

  const columns = new Map<string, Column>();
  for (const share of [0.2, 1, 2]) {
    await fillLog(postgres, share * bench.events);
    await catchPodsUp(env);
    const { position: head } = await readHead(db);
    const column: Column = new Map([
      ['First write, a second after a start, ms', await timeFirstWrite(env, 1000)],
      ['First write, the moment it is ready, ms', await timeFirstWrite(env, 0)],
    ]);
    const outfall = await startOutfall({ env });
    await outfall.quiet?.();
    const replays = share === 2 ? [] : await timeReplays(bench, outfall, db, databaseUrl);
    const pages = share === 1 ? [] : await timePages(outfall, settled, head);
    columns.set(`${figure(head)} events`, new Map([...column, ...replays, ...pages]));
    await outfall.stop();
    console.error(`Measured at ${figure(head)} events.`);
  }
  const { rows } = await sql<{ bytes: number }>`select pg_total_relation_size('events') as bytes`.execute(db);
  console.log(
    `With its indexes, an event takes ${figure((rows[0]?.bytes ?? 0) / (await readHead(db)).position)} bytes.`,
  );
  await close();

  printColumns('A long log', columns);
}

async function createOrganization(databaseUrl: string): Promise<Outfall['env']> {
  const outfall = await startOutfall({ databaseUrl });
  await outfall.create(targetsOf(1, DATABASES));
  const set = { OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA: 'http://127.0.0.1:1' };
  await outfall.call('PATCH', `${ORG}/secrets`, { set });
  await outfall.quiet?.();
  await outfall.stop();
  return outfall.env;
}

/** The filling touches no pod. A server finds that out as it looks at each, which must not be timed with a read. */
async function catchPodsUp(env: Outfall['env']): Promise<void> {
  const outfall = await startOutfall({ env });
  await sleep(RESYNC_MS);
  await outfall.quiet?.();
  await outfall.stop();
}

/** For its first moments a server is busy: its workers connect, sweep the log and look at every workload. */
async function timeFirstWrite(env: Outfall['env'], pauseMs: number): Promise<string> {
  const timesMs = await repeat(STARTS, async () => {
    const outfall = await startOutfall({ env });
    // This process's own first request is slow too, and a load balancer would have asked the same.
    await fetch(`${outfall.url}/readyz`);
    await sleep(pauseMs);
    const set = { FIRST: `${Date.now()}` };
    const durationMs = await timedMs(() => outfall.call('PATCH', `${ORG}/dbs/db0/secrets`, { set }));
    // Or the next server would begin with this save's restart.
    await outfall.quiet?.();
    await outfall.stop();
    return durationMs;
  });
  return spread(timesMs);
}

async function timeReplays(bench: Bench, outfall: Outfall, db: Db, databaseUrl: string): Promise<Column> {
  const { position: head } = await readHead(db);
  const rate = (work: () => Promise<unknown>) => async (): Promise<number> =>
    (1000 * head) / (await timedMs(work));
  const last = await readEvents(
    db
      .selectFrom('events')
      .where('position', '>', head - EMMETT_EVENTS)
      .orderBy('position'),
  );
  const replays = {
    Rebuild: rate(() => rebuild(outfall)),
    "Emmett's rebuild": await emmettRebuild(await bench.database(), last),
    Verify: rate(() => verify(outfall)),
    Export: rate(() => exportAll(outfall)),
    'A plain read': () => plainRead(databaseUrl, head),
  };

  const column: Column = new Map();
  for (const [name, replay] of Object.entries(replays)) {
    column.set(`${name}, events/s`, spread(await repeat(Math.min(bench.rounds, 3), replay)));
  }
  return column.set(
    "The server's peak memory through those, MB",
    figure(usageOf(outfall.process.pid).peakMb),
  );
}
