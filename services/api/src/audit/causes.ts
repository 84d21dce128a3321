import type { Causes } from '@outfall/contract';
import type { Db } from '@outfall/migrations';
import { belongsTo, type HistoryScope, matching, readHistory } from '@outfall/projections';
import { readAuthorsOf } from './authors.ts';

export const NO_CAUSES: Causes = { causes: [], laterCauses: [] };

/** A thousand large saves would not fit in memory, so those beyond one page are only named. */
export async function readCauses(db: Db, scope: HistoryScope, positions: readonly number[]): Promise<Causes> {
  const { events, through } = await readHistory(db, scope, { positions, after: 0, limit: positions.length });
  const later = positions.filter((position) => position > through);
  if (later.length === 0) return { causes: events, laterCauses: [] };
  const authors = await readAuthorsOf(
    db
      .selectFrom('events')
      .where(matching({ positions: later }))
      .where(belongsTo(scope)),
  );
  return { causes: events, laterCauses: [...authors.values()] };
}
