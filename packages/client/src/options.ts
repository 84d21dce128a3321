import type { AddBackend, SaveRequest } from '@outfall/contract';
import type { EventFilters } from './event-stream.ts';

export interface WriteOptions {
  /** Why. It is kept in the history. */
  readonly reason?: string;
}

export interface DeleteOptions extends WriteOptions {
  /** Answer with what it would do, and do nothing. */
  readonly dryRun?: boolean;
}

export interface SaveOptions extends DeleteOptions {
  /** `manual` waits for a restart or a rollout. */
  readonly apply?: 'auto' | 'manual';
  /** Refuse the save unless the scope still has this version. A dry run answers with the present one. */
  readonly ifVersion?: number;
}

export type SecretsEdit = Pick<SaveRequest, 'set' | 'unset'>;

export type BackendForm = Omit<AddBackend, 'apply' | 'reason'>;

export interface TelemetryOptions {
  /** `30s`, `10m`, `1h` or `2d`. */
  readonly since?: string;
  /** How many of the newest. */
  readonly tail?: number;
  readonly trace?: string;
}

export interface AsOf {
  /** A position, an RFC 3339 time, a date in UTC, or an age such as `2d`. By default, now. */
  readonly at?: number | string;
}

export interface ExportOptions extends EventFilters {
  readonly format?: 'jsonl' | 'csv';
}

export type Period = Pick<EventFilters, 'since' | 'until'>;

export interface HistoryOptions extends EventFilters {
  /** Only events before this position. */
  readonly before?: number;
  /** How many events one request fetches. */
  readonly pageSize?: number;
}
