import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

export interface QueryCost<Result> {
  readonly result: Result;
  readonly statements: number;
  /** The indexes that the plans used, sorted. The planner itself may look at the ends of one. */
  readonly indexes: string[];
  /** The tables that were read from end to end, sorted. */
  readonly scanned: string[];
  /** Index entries and scanned rows, whether or not they matched. */
  readonly rows: number;
}

interface Reads {
  readonly name: string;
  readonly isIndex: boolean;
  readonly scans: number;
  readonly rows: number;
}

/**
 * Runs `work` in one transaction, and tells how Postgres carried it out. It reads the transaction's own counters,
 * so unlike EXPLAIN it sees inside functions and runs nothing twice.
 */
export function queryCost<Result>(db: Db, work: (trx: Db) => Promise<Result>): Promise<QueryCost<Result>> {
  return db.transaction().execute(async (trx) => {
    // What a parallel worker reads is counted in its own process.
    await sql`set local max_parallel_workers_per_gather = 0`.execute(trx);
    let statements = 0;
    const counting = trx.withPlugin({
      transformQuery: ({ node }) => node,
      async transformResult({ result }) {
        statements += 1;
        return result;
      },
    });

    const before = new Map((await readsSoFar(trx)).map((reads) => [reads.name, reads]));
    const result = await work(counting);
    const used = (await readsSoFar(trx)).filter(({ name, scans }) => scans > (before.get(name)?.scans ?? 0));
    return {
      result,
      statements,
      indexes: used.filter(({ isIndex }) => isIndex).map(({ name }) => name),
      scanned: used.filter(({ isIndex }) => !isIndex).map(({ name }) => name),
      rows: used.reduce((sum, { name, rows }) => sum + rows - (before.get(name)?.rows ?? 0), 0),
    };
  });
}

async function readsSoFar(trx: Db): Promise<Reads[]> {
  const { rows } = await sql<Reads>`
    select relname as name, relkind = 'i' as "isIndex",
      pg_stat_get_xact_numscans(oid) as scans, pg_stat_get_xact_tuples_returned(oid) as rows
    from pg_class where relnamespace = current_schema()::regnamespace and relkind in ('r', 'i') order by relname
  `.execute(trx);
  return rows;
}
