import type { Authorship } from '@outfall/contract';
import { commandStream } from '@outfall/domain';
import type { EventQuery } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';

/** Who made each of these versions of an organization's stream. */
export function readAuthors(
  db: Db,
  organizationId: string,
  versions: Iterable<number>,
): Promise<Map<number, Authorship>> {
  return readAuthorsOf(
    db
      .selectFrom('events')
      .where('stream', '=', commandStream(organizationId))
      .where(sql<boolean>`version = any (${[...new Set(versions)]}::bigint[])`),
  );
}

/** By version, oldest first. The commands are of one stream, and their data stays in Postgres. */
export async function readAuthorsOf(commands: EventQuery): Promise<Map<number, Authorship>> {
  const rows = await commands
    .select(['version', 'position', 'actor', 'time', sql<string | null>`data ->> 'reason'`.as('reason')])
    .orderBy('position')
    .execute();
  return new Map(
    rows.map(({ version, position, actor, time, reason }) => [
      version,
      { position, actor, time: time.toISOString(), reason: reason ?? undefined },
    ]),
  );
}
