import type { Attempt, Outcome } from '@outfall/domain';
import type { Observation } from '@outfall/runtime';
import { LRUCache } from 'lru-cache';

/** The outcome that an observation adds to an attempt, if any. Only `completed` is final. */
export type Judge = (workloadId: string, attempt: Attempt, observation: Observation) => Outcome | undefined;

/**
 * The deadline runs only while this worker sees the pods on their way. Time spent waiting for a collector,
 * or with Outfall down, is no fault of the revision, and must not roll it back.
 */
export function createJudge(deadlineMs: number, now = (): number => performance.now()): Judge {
  const progressingSince = new LRUCache<string, number>({ max: 10_000 });

  return (workloadId, { number, outcome }, { phase, detail }) => {
    const key = `${workloadId} ${number}`;
    const since = progressingSince.get(key) ?? now();
    if (phase === 'progressing') progressingSince.set(key, since);
    else progressingSince.delete(key);

    if (outcome === 'completed') return undefined;
    if (phase === 'done') return { stage: 'completed' };
    if (outcome === 'failed') return undefined;
    if (phase === 'failed') return { stage: 'failed', detail: detail ?? 'It did not come up.' };
    if (outcome === 'deferred') return undefined;
    if (phase === 'idle') return { stage: 'deferred', detail: detail ?? 'It has no pods to restart.' };
    if (phase === 'waiting' || now() - since < deadlineMs) return undefined;
    return {
      stage: 'failed',
      detail: `It was not ready within ${deadlineMs / 1000} s. ${detail ?? ''}`.trim(),
    };
  };
}
