import type { EffectEvent, EffectType } from '@outfall/domain';
import type { Host, Loop, Service } from '@outfall/service-host';
import { subscribe } from './subscribe.ts';
import { type Mark, markTasks } from './tasks.ts';

/** For a level-triggered worker: an effect of these types only marks its workload, and `work` rereads the state. */
export function followEffects(host: Host, types: readonly EffectType[], work: Loop): Service {
  return subscribe(host, 'effects', async (trx, runs) => {
    const marks = new Map<string, Mark>();
    for (const { type, data } of runs.flatMap(({ events }) => events as EffectEvent[])) {
      if (!types.includes(type)) continue;
      const cause = Math.min(data.causes[0] ?? data.asOf, marks.get(data.workload.id)?.cause ?? Infinity);
      marks.set(data.workload.id, { workload: data.workload, cause });
    }
    await markTasks(trx, host.service, [...marks.values()]);
    return marks.size > 0 ? work.wake : undefined;
  });
}
