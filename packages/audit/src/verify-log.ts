import { ownerOf } from '@outfall/domain';
import { readHead } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { exportEvents, exportedEvent, type Selection } from './export.ts';
import { type AuditCheckpoint, type Verdict, Verifier } from './verifier.ts';

/** Verifies the live log exactly as an export of it would be verified, and also how each event is filed. */
export async function verifyLog(
  db: Db,
  selection: Selection,
  checkpoint?: AuditCheckpoint,
): Promise<Verdict> {
  const verifier = new Verifier(checkpoint);
  const head = selection.scope.organizationId === undefined ? (await readHead(db)).position : 0;
  for await (const rows of exportEvents(db, selection, (page) =>
    page.select(['organization_id', 'scope_id']),
  )) {
    for (const row of rows) {
      const event = exportedEvent(row);
      const { organizationId = null, databaseId = organizationId } = ownerOf({
        stream: event.stream,
        data: event.data ?? {},
      });
      if (!verifier.add(event, row.data)) return verifier.finish();
      if (row.organization_id !== organizationId || row.scope_id !== databaseId) {
        verifier.reject(
          'It is filed under another scope than its own, which hides it from that history.',
          row.position,
        );
        return verifier.finish();
      }
    }
  }
  return verifier.finish(head);
}
