import { ownerOf } from '@outfall/domain';
import { readHead } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { type Exported, exportEvents, type Selection } from './export.ts';
import { type Checkpoint, type Verdict, Verifier } from './verifier.ts';

/** Verifies the live log exactly as an export of it would be verified, and also how each event is filed. */
export async function verifyLog(db: Db, selection: Selection, checkpoint?: Checkpoint): Promise<Verdict> {
  const verifier = new Verifier(checkpoint);
  const head = selection.scope.organizationId === undefined ? (await readHead(db)).position : 0;
  for await (const events of exportEvents(db, selection)) {
    const misfiled = await firstMisfiled(db, events);
    if (!events.every((event) => event.position > misfiled || verifier.add(event))) break;
    if (misfiled === Infinity) continue;
    verifier.reject(
      'It is filed under another scope than its own, which hides it from that history.',
      misfiled,
    );
    break;
  }
  return verifier.finish(head);
}

async function firstMisfiled(db: Db, events: readonly Exported[]): Promise<number> {
  const { rows } = await sql<{ organization_id: string | null; scope_id: string | null }>`
    select organization_id, scope_id from events
    where position = any (${events.map(({ position }) => position)}::bigint[]) order by position
  `.execute(db);
  const misfiled = events.find((event, index) => {
    const { organizationId = null, databaseId = organizationId } = ownerOf({
      ...event,
      data: event.data ?? {},
    });
    return rows[index]?.organization_id !== organizationId || rows[index]?.scope_id !== databaseId;
  });
  return misfiled?.position ?? Infinity;
}
