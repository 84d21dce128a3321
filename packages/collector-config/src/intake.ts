import type { Ports } from '@outfall/domain';
import { MEMORY_LIMIT_MIB, MEMORY_SPIKE_MIB } from './environment.ts';
import type { Component } from './pipeline.ts';

export const LOOPBACK = '127.0.0.1';

/** What the pipelines that take data from the application have in common. */
export interface Intake {
  readonly receiver: Component;
  readonly processors: readonly Component[];
}

/** The receiver's limit over HTTP. Over gRPC it would be 4 MiB, and SDKs do not send a refused batch again. */
const REQUEST_MIB = 20;

const MEMORY_LIMITER: Component = {
  id: 'memory_limiter',
  config: { check_interval: '100ms', limit_mib: MEMORY_LIMIT_MIB, spike_limit_mib: MEMORY_SPIKE_MIB },
};

/**
 * Comes before every exporter. It answers the sender itself, so one backend's full queue never makes the
 * application send again what the others already have.
 */
function batch(id: string, size: number): Component {
  return { id, config: { timeout: '200ms', send_batch_size: size, send_batch_max_size: size } };
}

/** CloudWatch takes 1,000 points in a request. */
export const METRIC_BATCH = batch('batch/metrics', 1000);

/**
 * A batch that is larger than a queue is dropped whole, and stack traces and prompts make spans and log records
 * large. Masking comes after it, so that a large request reaches the queues piece by piece and not all at once.
 */
export const BATCH = batch('batch', 200);

export function intake(ports: Ports, identity: Component): Intake {
  const protocols = {
    grpc: { endpoint: `${LOOPBACK}:${ports.grpc}`, max_recv_msg_size_mib: REQUEST_MIB },
    http: { endpoint: `${LOOPBACK}:${ports.http}` },
  };
  return { receiver: { id: 'otlp', config: { protocols } }, processors: [MEMORY_LIMITER, identity] };
}
