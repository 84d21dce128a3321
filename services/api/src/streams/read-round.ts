import type { Event } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import {
  type History,
  type HistoryFilters,
  type HistoryQuery,
  matching,
  type ScopeIds,
} from '@outfall/projections';
import { sql } from 'kysely';

export interface Interest {
  readonly scope: ScopeIds;
  readonly filters: HistoryFilters;
  readonly after: number;
}

export type ReadHistory = (scope: ScopeIds, query: HistoryQuery) => Promise<History>;

/** An organization's own business, which reaches none of its databases. */
const STAYS_IN_SCOPE = /^outfall\.(token|access|webhook)\./;
/** Keeps a statement well under the 65,535 parameters that Postgres takes. */
const FILTERS_PER_QUERY = 500;

/**
 * The events in a range of the log, for each interest that has some. One query applies everyone's filters, and
 * the history of each scope that may have news is read once.
 */
export async function readRound<I extends Interest>(
  db: Db,
  read: ReadHistory,
  interests: readonly I[],
  after: number,
  through: number,
): Promise<[I, Event[]][]> {
  const passing = await applyFilters(db, interests, after, through);
  const histories = new Map<string | undefined, Promise<History>>();

  async function eventsFor(interest: I): Promise<[I, Event[]]> {
    const { scope, filters } = interest;
    const wanted = (passing.get(JSON.stringify(filters)) ?? []).filter(
      (row) => row.position > interest.after && mayConcern(row, scope),
    );
    if (wanted.length === 0) return [interest, []];

    const id = scope.databaseId ?? scope.organizationId;
    const history = histories.get(id) ?? read(scope, { after, before: through + 1, limit: through - after });
    histories.set(id, history);
    const positions = new Set(wanted.map(({ position }) => position));
    return [interest, (await history).events.filter(({ position }) => positions.has(position))];
  }

  return (await Promise.all(interests.map(eventsFor))).filter(([, events]) => events.length > 0);
}

interface Row {
  readonly position: number;
  readonly type: string;
  readonly organization_id: string | null;
  readonly scope_id: string | null;
}

/** It only spares reads. The history decides what a scope sees. */
function mayConcern(
  { type, organization_id, scope_id }: Row,
  { organizationId, databaseId }: ScopeIds,
): boolean {
  if (organizationId === undefined) return true;
  if (databaseId === undefined) return organization_id === organizationId;
  return scope_id === databaseId || (scope_id === organizationId && !STAYS_IN_SCOPE.test(type));
}

/** The events that pass, by the filters' JSON. */
async function applyFilters(
  db: Db,
  interests: readonly Interest[],
  after: number,
  through: number,
): Promise<Map<string, Row[]>> {
  const distinct = [...new Map(interests.map(({ filters }) => [JSON.stringify(filters), filters]))];
  const passing = new Map<string, Row[]>();
  while (distinct.length > 0) {
    const some = distinct.splice(0, FILTERS_PER_QUERY);
    const rows = await db
      .selectFrom('events')
      .select(['position', 'type', 'organization_id', 'scope_id'])
      .select(sql<boolean[]>`array[${sql.join(some.map(([, filters]) => matching(filters)))}]`.as('passes'))
      .where('position', '>', after)
      .where('position', '<=', through)
      .execute();
    for (const [index, [key]] of some.entries())
      passing.set(
        key,
        rows.filter(({ passes }) => passes[index]),
      );
  }
  return passing;
}
