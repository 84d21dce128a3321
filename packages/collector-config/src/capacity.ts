export const MIB = 1024 * 1024;

/** Identity, masks and a resource repeated in each piece make a request grow on its way to a queue. */
const GROWTH_MIB = 1;

/** How much a collector takes and holds. Dead backends fill their queues, so more backends leave less to each. */
export interface Capacity {
  /** The receiver refuses a larger request. */
  readonly requestMib: number;
  /** Holds the largest request whole, so an idle backend gets it however late it answers. */
  readonly queueBytes: number;
  /** Whether memory allows each exporter a copy of its records, which it needs to merge them. */
  readonly allowsCopies: boolean;
}

export function capacity(addedBackends: number): Capacity {
  const requestMib = addedBackends <= 1 ? 16 : 8;
  return { requestMib, queueBytes: (requestMib + GROWTH_MIB) * MIB, allowsCopies: addedBackends <= 2 };
}
