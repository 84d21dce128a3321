import { type Effect, effectStream, formatUri } from '@outfall/domain';
import { append, effectKeyOf, LOG_CHANNEL, type NewRun } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { type Decided, decideEffects, type EffectDecision } from '@outfall/projections';
import type { Host } from '@outfall/service-host';

/**
 * Commits a worker's effects, the status that they lead to and whatever `prepare` writes together. So the status is
 * never behind the log, and two workers cannot both act on the same one.
 */
export async function commitEffects(
  { db, postgres, service }: Host,
  prepare: (trx: Db) => readonly EffectDecision[] | Promise<readonly EffectDecision[]>,
): Promise<Decided> {
  const committed = await db.transaction().execute(async (trx) => {
    const decided = await decideEffects(trx, await prepare(trx));
    const runs = runsOf(decided.effects, `outfall:${service}`);
    if (runs.length > 0) await append(trx, runs, { endsTransaction: true });
    return decided;
  });
  if (committed.effects.length > 0) postgres.notify(LOG_CHANNEL);
  return committed;
}

function runsOf(effects: readonly Effect[], actor: string): NewRun[] {
  const drafts = effects.map((effect) => {
    const { workload } = effect.data;
    const stream = effectStream(workload.databaseId);
    return { stream, subject: formatUri(workload), actor, effectKey: effectKeyOf(effect), ...effect };
  });
  return [...Map.groupBy(drafts, ({ stream }) => stream)].map(([stream, drafts]) => ({ stream, drafts }));
}
