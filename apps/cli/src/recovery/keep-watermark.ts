import { countStart, readWatermark } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type Service, startLoop } from '@outfall/service-host';
import type { Logger } from 'pino';
import { raiseWatermark } from './watermark-file.ts';

const FOLLOW_MS = 1000;

/**
 * Call it before anything is served. Counting the start puts every earlier backup behind the watermark, however this run
 * ends, so no write has to wait for it. The position follows for the sake of a snapshot taken during the run.
 */
export async function keepWatermark(db: Db, dataDir: string, logger: Logger): Promise<Service> {
  const raise = async (): Promise<void> => raiseWatermark(dataDir, await readWatermark(db));
  await countStart(db);
  await raise();
  const loop = startLoop('watermark', logger, () => raise().then(() => FOLLOW_MS));
  return {
    async stop(): Promise<void> {
      await loop.stop();
      await raise().catch((err) => logger.warn({ err }, 'The watermark stays behind the log'));
    },
  };
}
