import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { reasonBody } from '@outfall/contract';
import { DATA_FILES } from '@outfall/disk';
import { LOG_CHANNEL, withLogLocked } from '@outfall/event-store';
import { openKeyring } from '@outfall/keyring';
import { checkGiven, createLogger, masterKeysOf, openDatabase, readSettings } from '@outfall/service-host';
import { sql } from 'kysely';
import { UsageError } from '../failure.ts';
import { presentLineage } from './lineage.ts';
import { type Recovered, recordRecovery } from './record-recovery.ts';
import { type Survey, takeSurvey } from './survey.ts';
import { ensureWatermark } from './watermark-file.ts';

/** Works on the database itself, since no server starts on a restored one. `approve` decides whether to go on. */
export async function recover(
  reason: string | undefined,
  approve: (survey: Survey) => Promise<boolean>,
): Promise<{ survey: Survey; recovered?: Recovered }> {
  const [issue] = reasonBody.safeParse({ reason }).error?.issues ?? [];
  if (issue) throw new UsageError(`--reason is invalid: ${issue.message}`);
  const settings = readSettings(process.env);
  checkGiven(settings, 'masterKey');
  if (!settings.databaseUrl && !existsSync(join(settings.dataDir, DATA_FILES.database))) {
    throw new Error(
      `${settings.dataDir} holds no database. Set OUTFALL_DATABASE_URL or OUTFALL_DATA_DIR as the server has them.`,
    );
  }
  const logger = createLogger(settings.logLevel, process.stderr);
  const postgres = await openDatabase(settings, logger);
  const { db } = postgres;
  try {
    // A backup that is copied over a newer database inherits its visibility maps, by which deleted rows show again.
    if (!settings.databaseUrl) await sql`vacuum (disable_page_skipping)`.execute(db);
    // So that a dry run also proves that the backup can be read with this key.
    await openKeyring(db, await masterKeysOf(settings, db));
    const survey = await takeSurvey(db, settings, logger);
    if (!(await approve(survey))) return { survey };

    if (!settings.databaseUrl) await ensureWatermark(settings.dataDir);
    const lineage = await presentLineage(db, settings);
    const done = await withLogLocked(db, (trx) => recordRecovery(trx, lineage, survey, reason));
    postgres.notify(LOG_CHANNEL);
    return done;
  } finally {
    await postgres.close();
  }
}
