import type { Attempt, Stage, WorkloadStatus } from '@outfall/domain';
import type { Host } from '@outfall/service-host';
import { sql } from 'kysely';
import { Counter, Histogram } from 'prom-client';

export interface RestartMetrics {
  sent(statuses: readonly WorkloadStatus[]): Promise<void>;
  ended(attempt: Attempt, stage: Stage): void;
}

export function createRestartMetrics({ db, metrics }: Host): RestartMetrics {
  const attempts = new Counter({
    name: 'outfall_attempts_total',
    help: 'Starts, restarts, rollbacks, stops and removals, by the stage that they reached.',
    labelNames: ['action', 'stage'],
    registers: [metrics],
  });
  // An alert on an increase misses the first failure of a series that did not start at zero.
  for (const action of ['start', 'restart', 'rollback', 'stop', 'removal']) {
    for (const stage of ['sent', 'completed', 'failed', 'deferred']) attempts.inc({ action, stage }, 0);
  }
  const delay = new Histogram({
    name: 'outfall_change_to_restart_seconds',
    help: 'From a command to the restart that carries it, quiet period included.',
    buckets: [0.025, 0.1, 0.5, 1, 2.5, 5, 15, 60, 300, 1800],
    registers: [metrics],
  });

  return {
    async sent(statuses) {
      const sent = statuses.flatMap(({ attempt }) => attempt ?? []);
      for (const { action } of sent) attempts.inc({ action, stage: 'sent' });
      const positions = sent.filter(({ action }) => action === 'restart').map(({ asOf }) => asOf);
      if (positions.length === 0) return;
      const { rows } = await sql<{ time: Date | null }>`
        select (select time from events where position = command) from unnest(${positions}::bigint[]) as command
      `.execute(db);
      for (const { time } of rows) if (time) delay.observe((Date.now() - time.getTime()) / 1000);
    },
    ended: ({ action }, stage) => attempts.inc({ action, stage }),
  };
}
