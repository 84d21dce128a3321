import { claimLineage, readLineage, readWatermark, withLogLocked } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import type { Settings } from '@outfall/service-host';
import type { Logger } from 'pino';
import { presentLineage } from './lineage.ts';
import { FAILOVER_NOTICE, recordFailover } from './record-recovery.ts';
import { compareWatermarks, highestWatermark, resetWatermark } from './watermark-file.ts';

/**
 * Nothing may be served from a restored log in its old epoch: readers would skip the positions that it gives out
 * again. A copy is surely a restore, so it waits for the operator. A new timeline may be an ordinary failover, which
 * must not become an outage, so its epoch begins here.
 */
export async function guardAgainstRestore(db: Db, settings: Settings, logger: Logger): Promise<void> {
  const isEmbedded = !settings.databaseUrl;
  const known = await readLineage(db);
  if (isEmbedded && known?.copy === null) await resetWatermark(settings.dataDir);
  const present = await presentLineage(db, settings);
  if (known?.copy === null) return claimLineage(db, present);
  if (known?.copy !== present.copy || (isEmbedded && (await isBehindWatermark(db, settings.dataDir)))) {
    throw new Error(
      'This database was restored, copied or moved, so it may lack changes, such as revoked tokens. Run "outfall recover" with the same settings.',
    );
  }
  if (known.timeline === present.timeline) return;

  await withLogLocked(db, async (trx) => {
    if ((await readLineage(trx))?.timeline === present.timeline) return;
    await recordFailover(trx, present);
    logger.warn(FAILOVER_NOTICE);
  });
}

async function isBehindWatermark(db: Db, dataDir: string): Promise<boolean> {
  const watermark = highestWatermark(dataDir);
  return !watermark || compareWatermarks(await readWatermark(db), watermark) < 0;
}
