import { readAhead, readLog } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type RawBuilder, sql } from 'kysely';
import { RebuildBatch } from './rebuild-batch.ts';
import { lockAdmission } from './rollouts.ts';
import { readStatuses } from './workloads.ts';

const SCHEMA_PREFIX = 'outfall_rebuild_';

/** Each projection's table, and the columns that identify a row. */
const KEYS = { key_versions: 'scope_id, key, position', workloads: 'id', rollouts: 'id' } as const;
type Table = keyof typeof KEYS;

/** How many rows of each live projection were missing, wrong or too many. */
export type Differences = Record<Table, number>;

export interface Rebuilding {
  /** Lowercase letters and digits. It keeps this rebuild's tables apart from those of one that was given up on. */
  readonly id: string;
  /** Compare, and change nothing. */
  readonly check: boolean;
  /** Called after each batch. Throwing ends the rebuild, and leaves the live projections as they were. */
  progress(position: number): Promise<void>;
}

/**
 * Folds the whole log into fresh tables beside the live ones, with the same folds, and appends nothing. The switch
 * copies over only the rows that differ, so readers never wait, and writers wait only for the last few events.
 */
export async function rebuildProjections(db: Db, { id, check, progress }: Rebuilding): Promise<Differences> {
  const schema = SCHEMA_PREFIX + id;
  await dropSchemas(db, SCHEMA_PREFIX);
  await sql`create schema ${sql.id(schema)}`.execute(db);
  try {
    for (const table of Object.keys(KEYS)) {
      // Nothing looks a key up in the fresh table, and its indexes would cost more than all the rest.
      const indexes = sql.raw(table === 'key_versions' ? 'excluding' : 'including');
      await sql`create table ${sql.id(schema, table)} (like ${sql.id(table)} including all ${indexes} indexes)`.execute(
        db,
      );
    }

    const inFresh: InFresh = (work) => db.transaction().execute((trx) => inSchema(trx, schema, work));
    let position = await foldLog(db, inFresh, 0, progress);
    const key_versions = await db.transaction().execute(async (trx) => {
      // What the projector has yet to reach is not missing, and what came after the fold is not too many.
      const due = sql`position <= ${position} and position <= coalesce((
        select max(events.position) from checkpoints join events using (stream, version)
        where consumer = 'projector' and stream = (select stream from events where position = differing.position)
      ), 0)`;
      return reconcile(trx, schema, 'key_versions', check, due);
    });

    position = await foldLog(db, inFresh, position, progress);
    return await db.transaction().execute(async (trx) => {
      // Every effect is appended under a lock on its workload's row, so from here on the log gets no more.
      await lockAdmission(trx);
      await sql`lock table workloads, rollouts in exclusive mode`.execute(trx);
      await inSchema(trx, schema, () => foldLog(trx, (work) => work(trx), position));
      const workloads = await reconcile(trx, schema, 'workloads', check, sql`status is not null`);
      const rollouts = await reconcile(trx, schema, 'rollouts', check, sql`true`);
      if (!check) await trx.deleteFrom('snapshots').execute();
      return { key_versions, workloads, rollouts };
    });
  } finally {
    await dropSchemas(db, schema);
  }
}

type InFresh = <Result>(work: (trx: Db) => Promise<Result>) => Promise<Result>;

/** Stores one batch while it reads and folds the next. Answers with the position that it reached. */
async function foldLog(
  db: Db,
  inFresh: InFresh,
  after: number,
  progress?: Rebuilding['progress'],
): Promise<number> {
  let batch = new RebuildBatch(after);
  let storing: Promise<void> | undefined;
  async function store(): Promise<void> {
    await storing;
    const full = batch;
    storing = inFresh((trx) => full.store(trx)).then(() => progress?.(full.position));
    storing.catch(() => {});
    batch = full.next();
  }

  try {
    for await (const events of readAhead(after, (from) => readLog(db, from))) {
      await batch.add(events, (ids) => inFresh((trx) => readStatuses(trx, ids)));
      if (batch.isFull) await store();
    }
    await store();
  } finally {
    await storing;
  }
  return batch.position;
}

/** The folds name their tables without a schema, so the search path sends them to the fresh ones. */
async function inSchema<Result>(
  trx: Db,
  schema: string,
  work: (trx: Db) => Promise<Result>,
): Promise<Result> {
  // A search path skips a schema that is gone, and the folds would then write to the live tables.
  await sql`lock table ${sql.join(Object.keys(KEYS).map((table) => sql.id(schema, table)))} in access share mode`.execute(
    trx,
  );
  const { rows } = await sql<{ path: string }>`select current_setting('search_path') as path`.execute(trx);
  const usePath = (path?: string): Promise<unknown> =>
    sql`select set_config('search_path', ${path}, true)`.execute(trx);
  await usePath(`${schema}, ${rows[0]?.path}`);
  const result = await work(trx);
  await usePath(rows[0]?.path);
  return result;
}

/** Counts the rows that differ and meet `counted`, and unless `check` makes the live ones equal the fresh. */
async function reconcile(
  trx: Db,
  schema: string,
  table: Table,
  check: boolean,
  counted: RawBuilder<unknown>,
): Promise<number> {
  const [live, fresh, key] = [sql.id(table), sql.id(schema, table), sql.raw(KEYS[table])];
  const status = table === 'workloads' ? sql`, coalesce(live.status, fresh.status) as status` : sql``;
  // Equal bytes are quick to see. Only where they differ can it still be the same JSON in another order.
  await sql`
    create temporary table differences on commit drop as
    select ${key} from (
      select ${key} ${status} from ${live} live full join ${fresh} fresh using (${key})
      where case when live *= fresh then false else to_jsonb(live) is distinct from to_jsonb(fresh) end offset 0
    ) differing where ${counted}
  `.execute(trx);
  const { rows } = await sql<{ count: number }>`select count(*) from differences`.execute(trx);
  if (!check) {
    await sql`delete from ${live} where (${key}) in (table differences)`.execute(trx);
    await sql`insert into ${live} select * from ${fresh} where (${key}) in (table differences) on conflict do nothing`.execute(
      trx,
    );
  }
  await sql`drop table differences`.execute(trx);
  return rows[0]?.count ?? 0;
}

async function dropSchemas(db: Db, prefix: string): Promise<void> {
  const { rows } = await sql<{ name: string }>`
    select nspname as name from pg_namespace where starts_with(nspname, ${prefix})
  `.execute(db);
  for (const { name } of rows) await sql`drop schema if exists ${sql.id(name)} cascade`.execute(db);
}
