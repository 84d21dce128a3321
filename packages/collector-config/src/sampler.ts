import { filter } from './ottl.ts';
import type { Component } from './pipeline.ts';

const SLOW_MS = 1000;

// Each sampler buffers for itself, so they share these budgets and memory does not grow with their number.
const ALL_WAITING_TRACES = 8000;
const ALL_REMEMBERED_TRACES = 50_000;
const ALL_SECONDS_AFTER_ROOT = 16;
const LEAST_SECONDS_AFTER_ROOT = 2;

/** The latency policy counts whole milliseconds, and so does this. */
const DECISIVE = `span.status.code == STATUS_CODE_ERROR or span.end_time_unix_nano - span.start_time_unix_nano >= ${(SLOW_MS + 1) * 1e6}`;

/** A decisive span is one that failed or was slow: reason enough, by itself, to keep its trace. */
export const DROP_DECISIVE = filter('decisive', 'traces', DECISIVE);
export const KEEP_DECISIVE = filter('ordinary', 'traces', `not (${DECISIVE})`);

/**
 * The sampler judges latency one request at a time, so spans are gathered first, for longer than the five
 * seconds between an SDK's exports. Only the `service` strategy flushes on overflow and on shutdown.
 */
export const GROUPING: Component = {
  id: 'groupbytrace',
  config: { emit_strategy: 'service', wait_duration: '7s', num_traces: 10_000 },
};

/** 0.07 × 100 is 7.000000000000001 in floating point. */
export function percentage(ratio: number): number {
  return Number((ratio * 100).toPrecision(15));
}

export function sampler(percent: number, samplerCount: number): Component {
  const secondsAfterRoot = Math.max(
    LEAST_SECONDS_AFTER_ROOT,
    Math.floor(ALL_SECONDS_AFTER_ROOT / samplerCount),
  );
  return {
    id: `tail_sampling/${percent}`,
    config: {
      // Keeps a trace as soon as it qualifies, so the wait can be long enough for a very late root.
      sampling_strategy: 'span-ingest',
      decision_wait: '15m',
      decision_wait_after_root_received: `${secondsAfterRoot}s`,
      num_traces: Math.floor(ALL_WAITING_TRACES / samplerCount),
      // With no cache at all, a rejected trace would keep its place and push out one that is still running.
      // With a real one, a late error would inherit the rejection. A cache of one does neither.
      decision_cache: {
        sampled_cache_size: Math.floor(ALL_REMEMBERED_TRACES / samplerCount),
        non_sampled_cache_size: 1,
      },
      policies: [
        { name: 'errors', type: 'status_code', status_code: { status_codes: ['ERROR'] } },
        { name: 'slow', type: 'latency', latency: { threshold_ms: SLOW_MS } },
        { name: 'sampled', type: 'probabilistic', probabilistic: { sampling_percentage: percent } },
      ],
    },
  };
}
