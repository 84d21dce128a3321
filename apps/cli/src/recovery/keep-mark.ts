import { countStart, readMark } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type Service, startLoop } from '@outfall/service-host';
import type { Logger } from 'pino';
import { raiseMark } from './mark-file.ts';

const FOLLOW_MS = 1000;

/**
 * Call it before anything is served. Counting the start puts every earlier backup behind the mark, however this run
 * ends, so no write has to wait for it. The position follows for the sake of a snapshot taken during the run.
 */
export async function keepMark(db: Db, dataDir: string, logger: Logger): Promise<Service> {
  const raise = async (): Promise<void> => raiseMark(dataDir, await readMark(db));
  await countStart(db);
  await raise();
  const loop = startLoop('mark', logger, () => raise().then(() => FOLLOW_MS));
  return {
    async stop(): Promise<void> {
      await loop.stop();
      await raise().catch((err) => logger.warn({ err }, 'The mark stays behind the log'));
    },
  };
}
