export const MIB = 1024 * 1024;

/** Identity, masks and a resource repeated in each piece make a request grow on its way to a queue. */
const GROWTH = 1.125;

/** How much a collector takes and holds. Dead backends fill their queues, so more backends leave less to each. */
export interface Capacity {
  /** The receiver refuses a larger request. */
  readonly requestMib: number;
  /** Holds the largest request whole, so an idle backend gets it however late it answers. */
  readonly queueBytes: number;
  /** Whether memory allows each exporter a copy of its records, which it needs to merge them. */
  readonly allowsCopies: boolean;
}

/** Larger ones let the queues of dead backends reach the memory limit, which refuses data for everyone. */
function largestRequestMib(addedBackends: number): number {
  if (addedBackends <= 1) return 16;
  return addedBackends <= 4 ? 8 : 4;
}

export function capacity(addedBackends: number): Capacity {
  const requestMib = largestRequestMib(addedBackends);
  return { requestMib, queueBytes: requestMib * MIB * GROWTH, allowsCopies: addedBackends <= 2 };
}
