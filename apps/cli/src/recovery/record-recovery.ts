import { randomUUID } from 'node:crypto';
import { type Change, type Draft, FLEET_STREAM, FLEET_URI } from '@outfall/domain';
import { append, beginEpoch, type Lineage, RECOVERY_NOTICE, readHead } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { revokeAgain } from './revocations.ts';
import type { Survey } from './survey.ts';

export const SERVER_ACTOR = 'outfall:serve';

export const FAILOVER_NOTICE =
  'Postgres failed over or was restored to a point in time, so a new epoch has begun. "outfall recover" tells what was lost, and clears this notice.';

export interface Recovered {
  readonly epoch: number;
  readonly position: number;
}

/** Call it with the log locked. The epoch and the revocations commit together, so no server sees one alone. */
export async function recordRecovery(
  trx: Db,
  lineage: Lineage,
  survey: Survey,
  reason: string | undefined,
): Promise<{ survey: Survey; recovered: Recovered }> {
  const provenance = { requestId: randomUUID(), reason };
  const recovered = await recordEpoch(trx, lineage, survey.highestEpoch, 'operator', {
    ...provenance,
    lostCommands: survey.lostCommands?.length,
    workloadsAhead: survey.workloads.ahead.length,
  });
  const revocations = await revokeAgain(trx, survey.lostCommands ?? [], 'operator', provenance);
  // Whoever signed out after the backup would be signed in again.
  await trx.deleteFrom('sessions').execute();
  await trx.deleteFrom('notices').where('service', '=', RECOVERY_NOTICE).execute();
  return { survey: { ...survey, revocations }, recovered };
}

/** Call it with the log locked. */
export async function recordFailover(trx: Db, lineage: Lineage): Promise<void> {
  await recordEpoch(trx, lineage, 0, SERVER_ACTOR, { requestId: randomUUID(), automatic: true });
  await trx
    .insertInto('notices')
    .values({ service: RECOVERY_NOTICE, message: FAILOVER_NOTICE, expires_at: sql`'infinity'` })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

async function recordEpoch(
  trx: Db,
  lineage: Lineage,
  highestEpoch: number,
  actor: string,
  details: Omit<Change<'outfall.log.recovered.v1'>['data'], 'after'> & { requestId: string },
): Promise<Recovered> {
  const after = (await readHead(trx)).position;
  const epoch = await beginEpoch(trx, lineage, highestEpoch);
  // A relay that is still running has published positions which this epoch will use again.
  await trx.updateTable('consumers').set({ leader: null }).where('name', '=', 'relay').execute();
  const draft: Draft = {
    stream: FLEET_STREAM,
    type: 'outfall.log.recovered.v1',
    subject: FLEET_URI,
    actor,
    data: { ...details, after },
  };
  await append(trx, [{ stream: FLEET_STREAM, drafts: [draft] }]);
  return { epoch, position: after + 1 };
}
