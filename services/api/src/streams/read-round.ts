import type { Event } from '@outfall/domain';
import { readEvents } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type HistoryFilters, keepReached, matching, type ScopeIds } from '@outfall/projections';
import { sql } from 'kysely';

export interface Interest {
  readonly scope: ScopeIds;
  readonly filters: HistoryFilters;
  readonly after: number;
}

/** Keeps a statement well under the 65,535 parameters that Postgres takes. */
const FILTERS_PER_QUERY = 500;

interface Row {
  readonly position: number;
  readonly organization_id: string | null;
  readonly scope_id: string | null;
}

/**
 * The events in a range of the log, for each interest that has some. However many interests there are, one query
 * applies their filters, one finds the databases that an organization's changes reached, and one reads the events.
 */
export async function readRound<I extends Interest>(
  db: Db,
  interests: readonly I[],
  after: number,
  through: number,
): Promise<Map<I, Event[]>> {
  const passing = await applyFilters(db, interests, after, through);
  const own: { interest: I; position: number }[] = [];
  const inherited = [];
  for (const interest of interests) {
    const { organizationId, databaseId } = interest.scope;
    for (const { position, organization_id, scope_id } of passing.get(JSON.stringify(interest.filters)) ??
      []) {
      if (position <= interest.after || (organizationId && organization_id !== organizationId)) continue;
      if (databaseId === undefined || scope_id === databaseId) own.push({ interest, position });
      else if (scope_id === organizationId)
        inherited.push({ interest, position, organizationId, databaseId });
    }
  }

  const due = [...own, ...(await keepReached(db, inherited))].sort((a, b) => a.position - b.position);
  const pages = new Map<I, Event[]>();
  if (due.length === 0) return pages;
  const positions = [...new Set(due.map(({ position }) => position))];
  const events = await readEvents(db.selectFrom('events').where('position', 'in', positions));
  const byPosition = new Map(events.map((event) => [event.position, event]));
  for (const { interest, position } of due) {
    const event = byPosition.get(position);
    if (event) pages.get(interest)?.push(event) ?? pages.set(interest, [event]);
  }
  return pages;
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
      .select(['position', 'organization_id', 'scope_id'])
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
