import {
  type Applied,
  collect,
  type OutfallClient,
  type WaitOptions,
  waitUntilApplied,
} from '@outfall/client';
import { FLEET_URI, formatUri, parseUri } from '@outfall/domain';
import { count } from '@outfall/wording';
import { Option } from 'commander';
import { Failure } from '../failure.ts';
import { durationMs } from '../input/option-values.ts';
import { Progress } from '../terminal/progress.ts';
import { progressOf } from '../views/rollouts.ts';
import { holdUps } from '../views/status.ts';

const MAX_ROLLOUTS = 100;

export function timeoutOption(): Option {
  return new Option('--timeout <duration>', 'how long to wait (default: 15m)').argParser(durationMs);
}

/** Says each thing that holds it up, once, and shows how far the scope's rollouts have come. */
export function waitAloud(client: OutfallClient, options: WaitOptions): Promise<Applied> {
  const progress = new Progress();
  const scope = formatUri({ ...parseUri(options.uri ?? FLEET_URI), service: undefined });
  return waitUntilApplied(client, {
    ...options,
    async onProgress(status) {
      for (const line of ['Waiting for changes to be applied.', ...holdUps(status)]) progress.sayOnce(line);
      const newest = client.rollouts(scope, { unfinished: true, limit: MAX_ROLLOUTS });
      // The outcome does not depend on this, so neither does the wait.
      const rollouts = await collect(newest, MAX_ROLLOUTS).catch(() => []);
      const moving = rollouts.filter(({ state }) => state !== 'halted');
      if (moving.length > 0) progress.show(...progressOf(moving));
    },
  }).finally(() => progress.clear());
}

export function checkApplied({ position, applied, failures }: Applied): void {
  const problems = failures.map(({ subject, error }) => `${subject}: ${error}`);
  const workloads = failures.filter(({ kind }) => kind === 'workload').length;
  if (workloads > 0) problems.unshift(`${count(workloads, 'workload')} failed to start or restart.`);
  if (!applied) {
    problems.push(
      `Timed out before position ${position} was applied. The work goes on: see "outfall status".`,
    );
  }
  if (problems.length > 0) throw new Failure(problems.join('\n'));
}
