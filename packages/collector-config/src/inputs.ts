import type { Backend, Ports, Secret, WorkloadRef } from '@outfall/domain';

/** Where the built-in backend keeps one workload's telemetry. */
export type BuiltinTarget =
  | { readonly kind: 'none' }
  | { readonly kind: 'files'; readonly directory: string }
  | {
      readonly kind: 'cloudwatch';
      readonly region: string;
      readonly logGroup: string;
      readonly logStream: string;
      readonly spanStream: string;
      /** Replaces AWS's own hosts, for a private link or a stand-in. */
      readonly endpoint?: string;
    };

export interface CollectorInputs {
  readonly workload: WorkloadRef;
  readonly backends: readonly Backend[];
  /** Plaintext by key, for every key that `backends` names. `masked` renders `[secret]` in their place. */
  readonly credentials: ReadonlyMap<string, Secret> | 'masked';
  readonly builtin: BuiltinTarget;
  readonly ports: Ports;
  /** On Kubernetes, pods share one config, so each learns its name from the sidecar's environment. */
  readonly host: 'local' | 'kubernetes';
  /** The instrumentation scope of the application's own metrics. */
  readonly applicationScope: string;
}
