import { type Capacity, MIB } from './capacity.ts';
import { MEMORY_LIMIT_MIB, MEMORY_SPIKE_MIB } from './environment.ts';
import { identity } from './identity.ts';
import type { CollectorInputs } from './inputs.ts';
import { masking } from './masking.ts';
import type { Component } from './pipeline.ts';

export const LOOPBACK = '127.0.0.1';

/** What the pipelines that take data from the application have in common. */
export interface Intake {
  readonly receiver: Component;
  readonly processors: readonly Component[];
  /** Each pipeline has its own place for it. */
  readonly mask: Component;
}

const MEMORY_LIMITER: Component = {
  id: 'memory_limiter',
  config: { check_interval: '100ms', limit_mib: MEMORY_LIMIT_MIB, spike_limit_mib: MEMORY_SPIKE_MIB },
};

/**
 * Comes before every exporter. It answers the sender itself, so one backend's full queue never makes the
 * application send again what the others already have. It only splits: it counts records and not bytes, so
 * what it merged could be larger than a queue, which would drop it whole.
 */
function split(id: string, size: number): Component {
  return { id, config: { timeout: '0s', send_batch_size: 0, send_batch_max_size: size } };
}

/** CloudWatch takes 1,000 points in a request. */
export const SPLIT_METRICS = split('batch/metrics', 1000);

/** Masking comes after it, so that a backend can take one piece while the next is being masked. */
export const SPLIT = split('batch', 200);

/** A trace can gather the spans of many requests, and so outgrow a queue. */
export const SPLIT_SAMPLED = split('batch/sampled', 20);

export function intake(inputs: CollectorInputs, { requestMib }: Capacity): Intake {
  const { ports, host } = inputs;
  // Both limits apply after decompression too.
  const protocols = {
    grpc: { endpoint: `${LOOPBACK}:${ports.grpc}`, max_recv_msg_size_mib: requestMib },
    http: { endpoint: `${LOOPBACK}:${ports.http}`, max_request_body_size: requestMib * MIB },
  };
  return {
    receiver: { id: 'otlp', config: { protocols } },
    processors: [MEMORY_LIMITER, identity(inputs)],
    mask: masking(host),
  };
}
