import type { Backend, Signal } from '@outfall/domain';
import type { Capacity } from './capacity.ts';

const DEFAULT_TIMEOUT_MS = 10_000;

/** Batches are small, so a distant backend needs many under way to keep up with a burst. */
const REQUESTS_IN_FLIGHT = 40;

/** Each connection has one, and at the usual 512 KiB a hanging backend would hold 60 MiB of them. */
const WRITE_BUFFER_BYTES = 16 * 1024;

/** Few enough of even the smallest records that CloudWatch's 26 bytes for each stay within its cap. */
const MERGED_BYTES = 32 * 1024;

export interface Queue {
  readonly bytes: number;
  /** Whether small requests wait for others, to leave as one. */
  readonly merges: boolean;
}

/**
 * Only an exporter can merge by bytes. A sampler emits a request per trace, so its exporters always do.
 * Metrics come seldom, and merged they could pass CloudWatch's count of points.
 */
export function queue({ queueBytes, allowsCopies }: Capacity, backend: Backend, signal: Signal): Queue {
  const isSampled = signal === 'traces' && backend.samplingRatio < 1;
  return { bytes: queueBytes, merges: isSampled || (allowsCopies && signal !== 'metrics') };
}

export interface Delivery {
  readonly queue: Queue;
  /** As protobuf, uncompressed. */
  readonly maxRequestBytes?: number | undefined;
  readonly timeoutMs?: number | undefined;
}

/** The queue, retries and timeout of an exporter that sends over the network. */
export function deliverySettings({ queue, maxRequestBytes, timeoutMs }: Delivery): object {
  const sizes = { min_size: queue.merges ? MERGED_BYTES : 0, max_size: maxRequestBytes ?? 0 };
  return {
    timeout: `${timeoutMs ?? DEFAULT_TIMEOUT_MS}ms`,
    write_buffer_size: WRITE_BUFFER_BYTES,
    retry_on_failure: { initial_interval: '1s', max_interval: '30s', max_elapsed_time: '5m' },
    sending_queue: {
      sizer: 'bytes',
      queue_size: queue.bytes,
      num_consumers: REQUESTS_IN_FLIGHT,
      ...((queue.merges || maxRequestBytes) && {
        batch: { sizer: 'bytes', ...sizes, flush_timeout: '200ms' },
      }),
    },
  };
}
