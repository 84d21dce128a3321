import type { Attempt, Outcome } from '@outfall/domain';
import type { Observation } from '@outfall/runtime';

/** The outcome that an observation adds to an attempt, if any. Only `completed` is final. */
export function judge(
  attempt: Attempt,
  { phase, detail }: Observation,
  deadlineMs: number,
): Outcome | undefined {
  if (attempt.outcome === 'completed') return undefined;
  if (phase === 'done') return { stage: 'completed' };
  if (attempt.outcome === 'failed') return undefined;
  if (phase === 'failed') return { stage: 'failed', detail: detail ?? 'It did not come up.' };
  if (attempt.outcome === 'deferred') return undefined;
  if (phase === 'idle') return { stage: 'deferred', detail: detail ?? 'It has no pods to restart.' };
  if (phase === 'waiting' || Date.now() - Date.parse(attempt.sentAt) < deadlineMs) return undefined;
  return {
    stage: 'failed',
    detail: `It was not ready within ${deadlineMs / 1000} s. ${detail ?? ''}`.trim(),
  };
}
