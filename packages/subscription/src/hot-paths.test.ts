import { commandStream, effectStream } from '@outfall/domain';
import { Aggregates, append, readLog } from '@outfall/event-store';
import { decideEffects, lockAdmission, readLayers, readQueue, readStatuses } from '@outfall/projections';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { queryCost } from '@outfall/testkit/query-cost';
import { sql } from 'kysely';
import { beforeAll, describe, expect, test } from 'vitest';
import { commitEffects } from './commit-effects.ts';
import { advanceCheckpoints, readCheckpoints } from './events/checkpoints.ts';
import { claimTasks, msUntilDue, settleTasks } from './tasks/leases.ts';
import { markTasks, takePayloads } from './tasks/marks.ts';

const FLEET = 10_000;
const CAPS = { fleet: 50, organization: 10 };
const TINY = ['log_head', 'rollouts', 'snapshots'];

const workloads = Array.from({ length: FLEET }, (_, n) => ({
  id: `w${n}`,
  organizationId: 'o',
  organization: 'acme',
  databaseId: `d${n}`,
  database: `db${n}`,
}));
const publications = (some, asOf) =>
  some.map((workload) => ({
    workload,
    decide: () => [
      { type: 'outfall.config.published.v1', data: { workload, asOf, causes: [asOf], rollout: 1 } },
    ],
  }));

async function fill(db) {
  const publish = (some) => commitEffects({ db, postgres: { notify() {} } }, () => publications(some, 1));
  // Plans that are cached while the tables are empty must hold once they are full.
  for (const workload of workloads.slice(0, 10)) await publish([workload]);
  await publish(workloads.slice(10));
  await markTasks(
    db,
    'test',
    workloads.map((workload) => ({ workload })),
  );
  await sql`insert into checkpoints (consumer, stream) select 'test', stream from events`.execute(db);
  await sql`
    insert into key_versions select n, 'o', case when n % 2 = 0 then 'o' else 'd' || n end, 'KEY', '{}'
    from generate_series(1, ${FLEET}::integer) n
  `.execute(db);
}

const STATISTICS = {
  'no statistics': fill,
  'fresh statistics': (db) => fill(db).then(() => sql`analyze`.execute(db)),
  // The usual state of a queue when a fan-out arrives.
  'statistics of an empty queue': async (db) => {
    await fill(db);
    for (const step of [
      'create table kept as table tasks',
      'delete from tasks',
      'vacuum (analyze, truncate false)',
      'insert into tasks table kept',
    ])
      await sql.raw(step).execute(db);
  },
};

let asOf = 1;
const streamsOf = (some) => some.map(({ databaseId }) => ({ stream: effectStream(databaseId), version: 1 }));
const HOT_PATHS = {
  'appending commands': [
    1,
    (trx, some) =>
      append(
        trx,
        some.map(({ id }) => {
          const stream = commandStream(id);
          const draft = { stream, type: 'outfall.access.denied.v1', subject: 's', actor: 'a', data: {} };
          return { stream, drafts: [draft] };
        }),
      ),
  ],
  'loading an aggregate': [2, (trx) => new Aggregates('test').load(trx, commandStream('w5000'))],
  "reading the log's tail": [1, (trx, some) => readLog(trx, FLEET + 1000 - some.length)],
  'reading and moving checkpoints': [
    2,
    async (trx, some) => {
      const checkpoints = await readCheckpoints(trx, 'test', streamsOf(some));
      const next = ({ stream, version }) => ({ stream, streamversion: version + 1, hash: 'h' });
      await advanceCheckpoints(
        trx,
        'test',
        checkpoints.map((after) => ({ after, events: [next(after)] })),
      );
    },
  ],
  'claiming and settling tasks': [
    2,
    async (trx, some) =>
      settleTasks(trx, 'test', await claimTasks(trx, 'test', { after: '', busy: [] }, some.length), []),
  ],
  "finding an idle worker's next task": [1, (trx) => msUntilDue(trx, 'idle')],
  'marking and taking tasks': [
    2,
    async (trx, some) => {
      await markTasks(
        trx,
        'test',
        some.map((workload) => ({ workload })),
      );
      await takePayloads(
        trx,
        'test',
        some.map(({ id }) => id),
      );
    },
  ],
  "reading workloads' inputs": [
    1,
    (trx, some) =>
      readLayers(
        trx,
        some.map((workload) => ({ workload, asOf: FLEET / 2, project: {} })),
      ),
  ],
  "reading workloads' status": [
    1,
    (trx, some) =>
      readStatuses(
        trx,
        some.map(({ id }) => id),
      ),
  ],
  'deciding effects': [2, (trx, some) => decideEffects(trx, publications(some, ++asOf))],
  'reading the restart queue': [2, (trx) => lockAdmission(trx).then(() => readQueue(trx, CAPS))],
};

/** Leaves nothing behind but the connection's plans. */
async function planWhileEmpty(routine) {
  const trx = await routine.startTransaction().execute();
  for (const [, work] of Object.values(HOT_PATHS)) await work(trx, workloads.slice(0, 1));
  await trx.rollback().execute();
}

describe.each(Object.entries(STATISTICS))('in a fleet of 10,000, with %s', (_, prepare) => {
  const postgres = useDatabase();
  beforeAll(async () => {
    await planWhileEmpty(postgres.routine);
    await prepare(postgres.db);
  });

  describe.each(Object.entries(HOT_PATHS))('%s', (_, [statements, work]) => {
    // Behind a pooler, the workers' statements are planned each time, as those of `db` are.
    test.each([
      [1, 'db'],
      [100, 'db'],
      [1, 'routine'],
      [100, 'routine'],
    ])('for %i on %s takes the same few statements, and reads only their rows', async (count, pool) => {
      const cost = await queryCost(postgres[pool], (trx) => work(trx, workloads.slice(5000, 5000 + count)));

      expect(cost.statements).toBe(statements);
      expect(cost.scanned.filter((table) => !TINY.includes(table))).toEqual([]);
      expect(cost.rows).toBeLessThan(FLEET / 8 + 5 * count);
    });
  });
});
