/** The memory limiter's ceiling. Above it less the spike allowance, the receiver asks senders to retry. */
export const MEMORY_LIMIT_MIB = 384;
export const MEMORY_SPIKE_MIB = 64;

/** What the collector's process needs beside its config. Go collects hard before the limiter must refuse. */
export const COLLECTOR_ENVIRONMENT: Readonly<Record<string, string>> = { GOMEMLIMIT: '300MiB' };

/** The memory limit for the collector's container. */
export const COLLECTOR_MEMORY_MIB = 512;

/**
 * The least time between SIGTERM and SIGKILL. A hanging backend can hold up the shutdown for minutes, and
 * the flush with it; traces then leave when their grouping window ends, which this outlasts.
 */
export const COLLECTOR_STOP_GRACE_MS = 10_000;

/** A Kubernetes sidecar must be given these two, from the downward API. */
export const POD_NAME_VARIABLE = 'OUTFALL_POD_NAME';
export const POD_NAMESPACE_VARIABLE = 'OUTFALL_POD_NAMESPACE';
