import type { BuiltinTarget } from '@outfall/collector-config';
import type { Plan, WorkloadRef } from '@outfall/domain';
import type { LogRecord, Span } from './records.ts';

export type BuiltinSettings =
  | { readonly kind: 'none' }
  | { readonly kind: 'files'; readonly dataDir: string }
  | { readonly kind: 'cloudwatch'; readonly region: string; readonly endpoint?: string };

export interface TelemetryQuery {
  /** A span counts if it ended since then. */
  readonly since: Date;
  readonly tail: number;
  /** 32 lowercase hex digits. */
  readonly trace?: string;
}

/** Where every workload's telemetry is kept, whatever backends its tenant adds. Every method can be repeated. */
export interface BuiltinBackend {
  /** Pure, and the same on every plan, so that a change of plan restarts nothing. */
  target(workload: WorkloadRef): BuiltinTarget;
  /**
   * Makes room for the workload and sets its retention: before a config is used, and when the plan changes.
   * `asOf` is the position of the last command that called for it. It need not be done twice for the same one.
   */
  provision(workload: WorkloadRef, plan: Plan, asOf?: number): Promise<void>;
  /** Deletes the workload's telemetry. A database's own workload takes the whole database's with it. */
  remove(workload: WorkloadRef): Promise<void>;
  /** Deletes what is past its retention. To be called every few minutes. */
  expire(now: Date): Promise<void>;
  /** The newest `tail`, oldest first. */
  spans(workload: WorkloadRef, query: TelemetryQuery): Promise<Span[]>;
  /** The newest `tail`, oldest first. */
  logs(workload: WorkloadRef, query: TelemetryQuery): Promise<LogRecord[]>;
}
