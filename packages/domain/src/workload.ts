/** Which workload, and whose. Names can be reused after a deletion, so anything stored goes by the ids. */
export interface WorkloadRef {
  readonly id: string;
  readonly organizationId: string;
  readonly organization: string;
  readonly databaseId: string;
  readonly database: string;
  /** Absent for the database's own workload. */
  readonly service?: string;
  /** The only Kubernetes namespace in which the organization's workloads count. */
  readonly namespace: string;
}

/** Where a workload's collector listens: OTLP over gRPC and HTTP, its own metrics, and its health check. */
export interface Ports {
  readonly grpc: number;
  readonly http: number;
  readonly metrics: number;
  readonly health: number;
}

/** For a pod with a network of its own. */
export const STANDARD_PORTS: Ports = { grpc: 4317, http: 4318, metrics: 8888, health: 13133 };
