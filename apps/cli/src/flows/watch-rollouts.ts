import type { OutfallClient, RolloutView, Status } from '@outfall/client';
import { count } from '@outfall/wording';
import { Failure } from '../failure.ts';
import { unlessNotFound } from '../remote/find-workloads.ts';
import { progressOf } from '../views/rollouts.ts';
import { holdUps } from '../views/status.ts';
import { DEFAULT_TIMEOUT_MS, poll } from './poll.ts';

/** Follows them until each has ended or halted. A command's rollout may be waited for before it has begun. */
export function watchRollouts(
  client: OutfallClient,
  ids: readonly number[],
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<RolloutView[]> {
  let head: number | undefined;
  return poll(timeoutMs, async (progress) => {
    // Workloads join as their revisions are published, so a tally is final only if this, read before it, says so.
    const status = await client.status();
    head ??= status.head;
    const allJoined = status.applied >= head || nothingToPublish(status);
    const found = await Promise.all(
      ids.map((id) => (allJoined ? client.rollout(id) : client.rollout(id).catch(unlessNotFound))),
    );

    const rollouts = found.filter((rollout) => rollout !== undefined);
    const isOver = ({ state }: RolloutView): boolean =>
      state === 'halted' || (allJoined && (state === 'completed' || state === 'failed'));
    if (rollouts.length === ids.length && rollouts.every(isOver)) return rollouts;
    for (const line of holdUps(status)) progress.sayOnce(line);
    if (rollouts.length > 0) progress.show(...progressOf(rollouts));
    return undefined;
  });
}

export function checkRollouts(rollouts: readonly RolloutView[]): void {
  const problems = rollouts.flatMap(({ id, state, failed, queued }) => {
    const failures = `${count(failed, 'workload')} failed`;
    if (state === 'halted') return `Rollout ${id} is halted: ${failures}, with ${queued} still queued.`;
    return state === 'failed' ? `Rollout ${id} has ended, and ${failures}.` : [];
  });
  if (problems.length === 0) return;
  throw new Failure([...problems, '"outfall status" says why. Fix the value, or revert it.'].join('\n'));
}

/** A paused rollout keeps `applied` back for all that come after it. */
function nothingToPublish({ consumers }: Status): boolean {
  return consumers.every(
    ({ name, lag, tasks }) => name === 'relay' || (lag === 0 && (name !== 'config-worker' || tasks === 0)),
  );
}
