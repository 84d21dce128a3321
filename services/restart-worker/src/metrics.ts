import { ACTIONS, actionOf, atStage, type Effect, STAGES } from '@outfall/domain';
import type { Host } from '@outfall/service-host';
import { sql } from 'kysely';
import { Counter, Histogram } from 'prom-client';

export interface RestartMetrics {
  /** Takes what was logged, so that two workers on one attempt count it once. */
  count(effects: readonly Effect[]): Promise<void>;
}

export function createRestartMetrics({ db, metrics }: Host): RestartMetrics {
  const attempts = new Counter({
    name: 'outfall_attempts_total',
    help: 'Starts, restarts, rollbacks, stops and removals, by the stage that they reached.',
    labelNames: ['action', 'stage'],
    registers: [metrics],
  });
  // An alert on an increase misses the first failure of a series that did not start at zero.
  for (const action of ACTIONS) {
    for (const stage of STAGES) attempts.inc({ action, stage }, 0);
  }
  const delay = new Histogram({
    name: 'outfall_change_to_restart_seconds',
    help: 'From a command to the restart that carries it, quiet period included.',
    buckets: [0.025, 0.1, 0.5, 1, 2.5, 5, 15, 60, 300, 1800],
    registers: [metrics],
  });

  return {
    async count(effects) {
      for (const effect of effects) {
        for (const stage of STAGES)
          if (atStage(effect, stage)) attempts.inc({ action: actionOf(effect), stage });
      }
      const positions = effects.flatMap(({ type, data }) =>
        type === 'outfall.restart.sent.v1' ? data.asOf : [],
      );
      if (positions.length === 0) return;
      const { rows } = await sql<{ time: Date | null }>`
        select (select time from events where position = command) from unnest(${positions}::bigint[]) as command
      `.execute(db);
      for (const { time } of rows) if (time) delay.observe((Date.now() - time.getTime()) / 1000);
    },
  };
}
