import type { OutfallClient } from '@outfall/client';

/** How the commands of `db` and of `service` are told which workload is meant. */
export interface WorkloadKind {
  /** As Commander declares it, such as `[uri]`. */
  readonly argument: string;
  readonly example: string;
  find(given: string | undefined): Promise<[client: OutfallClient, uri: string]>;
}
