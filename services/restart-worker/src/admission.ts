import { admit, type Caps, membershipOf, nextRestart } from '@outfall/domain';
import { lockAdmission, readQueue, readStatuses } from '@outfall/projections';
import { type Host, type Loop, startLoop } from '@outfall/service-host';
import { commitEffects, markTasks } from '@outfall/subscription';
import type { RestartMetrics } from './metrics.ts';

const POLL_MS = 2000;

/** Checks the caps, the waves and the pause, and logs each admitted attempt, in one locked transaction. */
export function startAdmission(host: Host, caps: Caps, metrics: RestartMetrics, admitted: () => void): Loop {
  return startLoop('admit', host.logger, async () => {
    const { effects } = await commitEffects(host, async (trx) => {
      await lockAdmission(trx);
      const { candidates, slots } = await readQueue(trx, caps);
      const chosen = new Map(admit(candidates, slots, caps).map(({ id, rollout }) => [id, rollout.id]));
      if (chosen.size === 0) return [];

      const due = [...(await readStatuses(trx, [...chosen.keys()])).values()];
      await markTasks(
        trx,
        host.service,
        due.map(({ workload, target }) => ({ workload, cause: target?.causes[0] })),
      );
      return due.map(({ workload }) => ({
        workload,
        decide(now) {
          // It was admitted as a member of one rollout, and may have moved to another since.
          const restart = now && membershipOf(now)?.rollout === chosen.get(workload.id) && nextRestart(now);
          return restart ? [restart] : [];
        },
      }));
    });
    if (effects.length > 0) admitted();
    await metrics.count(effects);
    return POLL_MS;
  });
}
