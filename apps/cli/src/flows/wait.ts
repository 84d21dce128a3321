import { type Applied, type OutfallClient, type WaitOptions, waitUntilApplied } from '@outfall/client';
import { Option } from 'commander';
import { Failure } from '../failure.ts';
import { durationMs } from '../input/option-values.ts';
import { hint } from '../terminal/output.ts';
import { count } from '../terminal/wording.ts';
import { holdUps } from '../views/status.ts';

export function timeoutOption(): Option {
  return new Option('--timeout <duration>', 'how long to wait (default: 15m)').argParser(durationMs);
}

/** Says each thing that holds it up, once. */
export function waitAloud(client: OutfallClient, options: WaitOptions): Promise<Applied> {
  const said = new Set<string>();
  return waitUntilApplied(client, {
    ...options,
    onProgress(status) {
      for (const line of ['Waiting for changes to be applied.', ...holdUps(status)]) {
        if (!said.has(line)) hint(line);
        said.add(line);
      }
    },
  });
}

export function checkApplied({ position, applied, failures }: Applied): void {
  const problems = failures.map(({ subject, error }) => `${subject}: ${error}`);
  if (problems.length > 0)
    problems.unshift(`${count(failures.length, 'workload')} failed to start or restart.`);
  if (!applied) {
    problems.push(
      `Timed out before position ${position} was applied. The work goes on: see "outfall status".`,
    );
  }
  if (problems.length > 0) throw new Failure(problems.join('\n'));
}
