import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { DATA_FILES } from '@outfall/disk';
import type { Lineage } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import type { Settings } from '@outfall/service-host';
import { sql } from 'kysely';
import { watermarkCreatedNs } from './watermark-file.ts';

/** Not allowed, not supported, or not there: a hosted Postgres may keep its control file to itself. */
const WITHHELD = ['42501', '0A000', '42883'];

/** Made of what no backup can carry along. Only a restore in place keeps it: a disk rolled back, or files overwritten. */
export async function presentLineage(db: Db, { databaseUrl, dataDir }: Settings): Promise<Lineage> {
  if (!databaseUrl) {
    const neverRewritten = join(dataDir, DATA_FILES.database, 'cluster', 'PG_VERSION');
    const { birthtimeNs } = await stat(neverRewritten, { bigint: true });
    return { copy: `folder/${birthtimeNs}/${await watermarkCreatedNs(dataDir)}`, timeline: 1 };
  }
  const { rows } = await sql<{ objects: string }>`
    select oid || '/' || 'epochs'::regclass::oid as objects from pg_database where datname = current_database()
  `.execute(db);
  const { system = '', timeline = 1 } = (await readControlFile(db)) ?? {};
  return { copy: `${system}/${rows[0]?.objects}`, timeline };
}

async function readControlFile(db: Db): Promise<{ system: string; timeline: number } | undefined> {
  try {
    // The checkpoint alone names the old timeline for minutes after a promotion.
    const { rows } = await sql<{ system: string; timeline: number }>`
      select system_identifier::text as system, greatest(timeline_id, min_recovery_end_timeline) as timeline
      from pg_control_system(), pg_control_checkpoint(), pg_control_recovery()
    `.execute(db);
    return rows[0];
  } catch (error) {
    if (WITHHELD.includes((error as { code?: string }).code ?? '')) return undefined;
    throw error;
  }
}
