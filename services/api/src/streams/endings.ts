import type { StreamEnd } from '@outfall/contract';
import { isExpired, unauthenticated } from '@outfall/domain';
import { readHead } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { RESTORED, type Reader } from './reader.ts';

const REVOKED: StreamEnd = { code: 'unauthenticated', detail: unauthenticated().message };
const DELETED: StreamEnd = { code: 'not_found', detail: 'The scope was deleted.' };

const ENDING_TYPES = [
  'outfall.token.revoked.v1',
  'outfall.database.deleted.v1',
  'outfall.organization.deleted.v1',
];

/** Ends the streams that have lost their token, their scope or their epoch, in two queries for them all. */
export async function endLapsed(db: Db, readers: readonly Reader[]): Promise<void> {
  const now = new Date();
  for (const reader of readers) if (isExpired(reader.reading.caller, now)) reader.end(REVOKED);

  const { position, epoch } = await readHead(db);
  const oldest = readers.reduce((least, { confirmed }) => Math.min(least, confirmed), position);
  const ended = await idsEndedAfter(db, oldest);
  const anyEnded = (...ids: (string | undefined)[]): boolean => ids.some((id) => id && ended.has(id));

  for (const reader of readers) {
    const { caller, scope, start } = reader.reading;
    if (anyEnded(caller.tokenId, caller.databaseId, caller.organizationId)) reader.end(REVOKED);
    else if (anyEnded(scope.databaseId, scope.organizationId)) reader.end(DELETED);
    else if (epoch !== start.epoch || position < reader.confirmed) reader.end(RESTORED);
    reader.confirmed = position;
  }
}

/** Of tokens, databases and organizations. No two things share an id. */
async function idsEndedAfter(db: Db, position: number): Promise<Set<string>> {
  const rows = await db
    .selectFrom('events')
    .select(sql<string>`coalesce(data -> 'token' ->> 'id', scope_id)`.as('id'))
    .where('position', '>', position)
    .where('type', 'in', ENDING_TYPES)
    .execute();
  return new Set(rows.map(({ id }) => id));
}
