import type { Authorship } from '@outfall/contract';
import { commandStream } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/** Who made each of these versions of an organization's stream. */
export async function readAuthors(
  db: Db,
  organizationId: string,
  versions: Iterable<number>,
): Promise<Map<number, Authorship>> {
  const rows = await db
    .selectFrom('events')
    .select(['version', 'position', 'actor', 'time', sql<string | null>`data ->> 'reason'`.as('reason')])
    .where('stream', '=', commandStream(organizationId))
    .where(sql<boolean>`version = any (${[...new Set(versions)]}::bigint[])`)
    .execute();
  return new Map(
    rows.map(({ version, position, actor, time, reason }) => [
      version,
      { position, actor, time: time.toISOString(), reason: reason ?? undefined },
    ]),
  );
}
