const MIB = 1024 * 1024;

const DEFAULT_TIMEOUT_MS = 10_000;

/** Batches are small, so a distant backend needs many under way to keep up with a burst. */
const REQUESTS_IN_FLIGHT = 40;

/** Each connection has one, and at the usual 512 KiB a hanging backend would hold 60 MiB of them. */
const WRITE_BUFFER_BYTES = 16 * 1024;

/** Shared out among the exporters, because the memory that dead backends fill is missing for everyone. */
const ALL_QUEUES_BYTES = 48 * MIB;
const SMALLEST_QUEUE_BYTES = 4 * MIB;

export function queueBytes(exporterCount: number): number {
  return Math.max(SMALLEST_QUEUE_BYTES, Math.floor(ALL_QUEUES_BYTES / exporterCount));
}

export interface Delivery {
  readonly queueBytes: number;
  /** As protobuf, uncompressed. */
  readonly maxRequestBytes?: number | undefined;
  readonly timeoutMs?: number | undefined;
}

/** The queue, retries and timeout of an exporter that sends over the network. */
export function deliverySettings({ queueBytes, maxRequestBytes, timeoutMs }: Delivery): object {
  return {
    timeout: `${timeoutMs ?? DEFAULT_TIMEOUT_MS}ms`,
    write_buffer_size: WRITE_BUFFER_BYTES,
    retry_on_failure: { initial_interval: '1s', max_interval: '30s', max_elapsed_time: '5m' },
    sending_queue: {
      sizer: 'bytes',
      queue_size: queueBytes,
      num_consumers: REQUESTS_IN_FLIGHT,
      ...(maxRequestBytes && {
        batch: { sizer: 'bytes', min_size: 0, max_size: maxRequestBytes, flush_timeout: '200ms' },
      }),
    },
  };
}
