import type { Ports, Secret, WorkloadRef } from '@outfall/domain';

/** What a pod starts with. It never changes, and its id is a keyed digest of the rest. */
export interface Revision {
  readonly id: string;
  /** The collector's whole config, as JSON. */
  readonly collector: Secret;
  readonly environment: ReadonlyMap<string, Secret>;
  /** The collector's container, on Kubernetes. */
  readonly sidecar?: object;
}

/** What a workload should be doing. A runtime never lets an intent replace one with a higher attempt. */
export type Intent =
  | {
      readonly attempt: number;
      readonly state: 'running';
      readonly revision: string;
      /** Position of the last restart request. Pods restart when this or the revision changes, and only then. */
      readonly request: number;
    }
  | { readonly attempt: number; readonly state: 'stopped' };

/** The workload should run as its platform made it, without a collector or variables. It ranks as an intent. */
export interface Detachment {
  readonly attempt: number;
  readonly state: 'detached';
}

/** What a runtime holds for a workload, whether or not the log knows of it. */
export interface Holding {
  readonly workloadId: string;
  readonly uri: string;
  readonly intent: Intent | Detachment;
}

export interface Pod {
  readonly name: string;
  readonly revision: string | null;
  readonly ready: boolean;
}

export interface Observation {
  /** The newest intent that the runtime holds. */
  readonly intent?: Intent | Detachment;
  /**
   * How that intent fares.
   * - `done`: it holds now.
   * - `progressing`: on its way; the restart's deadline applies.
   * - `waiting`: held up by something that is no fault of the revision, such as a missing collector.
   * - `idle`: no pod will restart by itself, as when the workload is missing, paused or scaled to zero.
   * - `failed`: it did not come about, or no longer holds.
   */
  readonly phase: 'done' | 'progressing' | 'waiting' | 'idle' | 'failed';
  /** For the tenant to read, so it never quotes a credential or a config. */
  readonly detail?: string;
  readonly pods: readonly Pod[];
}

/** The config worker's half of a runtime. Every method can be repeated. */
export interface RevisionStore {
  /** The same ports for as long as the workload exists. */
  ports(workload: WorkloadRef): Promise<Ports>;
  publish(workload: WorkloadRef, revision: Revision): Promise<void>;
}

/** The restart worker's half. Every method can be repeated, and none waits for a pod. */
export interface Runtime extends RevisionStore {
  has(workload: WorkloadRef, revision: string): Promise<boolean>;
  apply(workload: WorkloadRef, intent: Intent): Promise<void>;
  /** Whether the workload was serving as its platform made it, and so has that to go back to before any revision. */
  canDetach?(workload: WorkloadRef): boolean;
  detach?(workload: WorkloadRef, detachment: Detachment): Promise<void>;
  observe(workload: WorkloadRef): Promise<Observation>;
  /** Deletes the workload's revisions, but for those named and any that a pod still runs. */
  prune(workload: WorkloadRef, keep: readonly string[]): Promise<void>;
  /**
   * Ends the workload's collector and deletes all that was kept for it. A namesake's things stay. While pods still
   * need some of it, this tells how their replacement fares, and must be called again.
   */
  remove(workload: WorkloadRef): Promise<void> | Promise<Observation | undefined>;
  /** Something that holds up every workload, for `outfall status`. */
  notice(): string | undefined;
  /** Takes up what an earlier process left. `changed` is called when `observe` may have a new answer. */
  start(changed: (workloadId: string) => void): Promise<void>;
  stop(): Promise<void>;
}
