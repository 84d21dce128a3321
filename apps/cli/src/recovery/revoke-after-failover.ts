import { randomUUID } from 'node:crypto';
import type { BusSettings } from '@outfall/bus';
import { LOG_CHANNEL, RECOVERY_NOTICE } from '@outfall/event-store';
import type { Db, Schema } from '@outfall/migrations';
import type { Postgres } from '@outfall/postgres';
import { type Service, startLoop } from '@outfall/service-host';
import type { Logger } from 'pino';
import { findLostCommands } from './lost-commands.ts';
import { SERVER_ACTOR } from './record-recovery.ts';
import { REVOKING, revokeAgain } from './revocations.ts';

const POLL_MS = 1000;
const REASON = 'Kafka shows that this had ended before Postgres failed over or was restored.';

/**
 * Ends the tokens and webhooks that `outfall recover` would. It runs beside the services and locks nothing, so a
 * failover never waits for Kafka. Several processes may do it at once.
 */
export function revokeAfterFailover(postgres: Postgres<Schema>, kafka: BusSettings, logger: Logger): Service {
  const { db } = postgres;
  const stopping = new AbortController();
  let compared: number | undefined;

  async function step(): Promise<number> {
    const epoch = await unrecoveredEpoch(db);
    if (epoch === undefined || epoch === compared) return POLL_MS;
    const lost = await findLostCommands(db, kafka, logger, { types: REVOKING, signal: stopping.signal });
    const done = await revokeAgain(db, lost, SERVER_ACTOR, { requestId: randomUUID(), reason: REASON });
    postgres.notify(LOG_CHANNEL);
    logger.info(
      { epoch, revocations: done.length },
      'Ended the tokens and webhooks that Kafka shows as ended',
    );
    compared = epoch;
    return POLL_MS;
  }

  const loop = startLoop('failover', logger, () =>
    step().catch((error) => (stopping.signal.aborted ? POLL_MS : Promise.reject(error))),
  );
  return {
    stop(): Promise<void> {
      stopping.abort();
      return loop.stop();
    },
  };
}

/** The present epoch, if a server began it and nobody has run `outfall recover` since. */
async function unrecoveredEpoch(db: Db): Promise<number | undefined> {
  const row = await db
    .selectFrom(['notices', 'log_head'])
    .select('epoch')
    .where('service', '=', RECOVERY_NOTICE)
    .executeTakeFirst();
  return row?.epoch;
}
