import type { Component } from './pipeline.ts';

const SLOW_MS = 1000;

// Each sampler buffers for itself, so they share these budgets and memory does not grow with their number.
const ALL_WAITING_TRACES = 8000;
const ALL_REMEMBERED_TRACES = 50_000;
const ALL_SECONDS_AFTER_ROOT = 16;
const LEAST_SECONDS_AFTER_ROOT = 2;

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
      // Rejections are not remembered, or a late error would inherit one.
      decision_cache: { sampled_cache_size: Math.floor(ALL_REMEMBERED_TRACES / samplerCount) },
      policies: [
        { name: 'errors', type: 'status_code', status_code: { status_codes: ['ERROR'] } },
        { name: 'slow', type: 'latency', latency: { threshold_ms: SLOW_MS } },
        { name: 'sampled', type: 'probabilistic', probabilistic: { sampling_percentage: percent } },
      ],
    },
  };
}
