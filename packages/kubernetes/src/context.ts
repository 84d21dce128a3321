import type { Cluster } from './api/cluster.ts';
import type { DriftLedger } from './drift.ts';
import type { Fleet } from './fleet.ts';
import type { Progress } from './progress.ts';

/** Why the last apply changed nothing. It stands for as long as the controller and its receipt do. */
interface Setback extends Progress {
  readonly uid: string;
  readonly receiptAtMs?: number;
  /** When this attempt first met a setback. */
  readonly sinceMs: number;
  readonly attempt: number;
}

/** What applying and observing share. */
export interface Context {
  readonly cluster: Cluster;
  readonly fleet: Fleet;
  readonly ledger: DriftLedger;
  /** By workload id. */
  readonly setbacks: Map<string, Setback>;
}
