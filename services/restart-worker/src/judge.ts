import type { Attempt, Outcome } from '@outfall/domain';
import type { Observation } from '@outfall/runtime';
import { LRUCache } from 'lru-cache';

/** The outcome that an observation adds to an attempt, if any. Only `completed` is final. */
type Judge = (workloadId: string, attempt: Attempt, observation: Observation) => Outcome | undefined;

interface Watch {
  since: number;
  /** The pods that have been ready at every look, and so have not been replaced yet. */
  untouched: Set<string>;
  readonly arrived: Set<string>;
}

/**
 * The deadline runs only while this worker sees the pods on their way, and starts anew with each pod that comes
 * up. Waiting for a collector, an outage of Outfall's, or having many replicas is no fault of the revision.
 */
export function createJudge(deadlineMs: number, now = (): number => performance.now()): Judge {
  const watches = new LRUCache<string, Watch>({ max: 10_000 });

  function stalledMs(key: string, { revision }: Attempt, pods: Observation['pods']): number {
    const ready = pods.filter((pod) => pod.ready && pod.revision === revision).map(({ name }) => name);
    const watch = watches.get(key) ?? { since: now(), untouched: new Set(ready), arrived: new Set() };
    watch.untouched = new Set(ready.filter((name) => watch.untouched.has(name)));
    for (const name of ready.filter((name) => !watch.untouched.has(name) && !watch.arrived.has(name))) {
      watch.arrived.add(name);
      watch.since = now();
    }
    watches.set(key, watch);
    return now() - watch.since;
  }

  return (workloadId, attempt, { phase, detail, pods }) => {
    const key = `${workloadId} ${attempt.number}`;
    if (phase !== 'progressing') watches.delete(key);

    if (attempt.outcome === 'completed') return undefined;
    if (phase === 'done') return { stage: 'completed' };
    if (attempt.outcome === 'failed' || phase === 'waiting') return undefined;
    if (phase === 'failed') return { stage: 'failed', detail: detail ?? 'It did not come up.' };
    if (phase === 'idle') {
      return attempt.outcome
        ? undefined
        : { stage: 'deferred', detail: detail ?? 'It has no pods to restart.' };
    }
    if (stalledMs(key, attempt, pods) < deadlineMs) return undefined;
    return {
      stage: 'failed',
      detail: `It was not ready within ${deadlineMs / 1000} s. ${detail ?? ''}`.trim(),
    };
  };
}
