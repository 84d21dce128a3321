export type { Checkpoint as AuditCheckpoint, Verdict } from '@outfall/audit';
export type {
  LogRecord,
  Span,
} from '@outfall/builtin-backend';
export type {
  Accepted,
  AddWebhook,
  Authorship,
  BackendRemoved,
  BackendTest,
  CallerView,
  Created,
  CreateOrganization,
  CreateToken,
  DatabaseSummary,
  DatabaseView,
  Deletion,
  DestinationView,
  Diff,
  Erased,
  EventDetail,
  OrganizationView,
  ProjectUpdate,
  Rebuild,
  Republish,
  RolloutView,
  Rotated,
  Saved,
  SecretView,
  Status,
  TelemetryPage,
  TestBackend,
  TokenCreated,
  TokenView,
  WebhookAdded,
  WebhookView,
  Where,
  Why,
  WorkloadDeliveries,
  WorkloadView,
} from '@outfall/contract';
export type { BackendView, Event, Provider } from '@outfall/domain';
export { collect } from './collect.ts';
export { type ConnectionOptions, randomText, readServerUrl } from './connection.ts';
export {
  type EventFilters,
  type FollowOptions,
  isPassing,
  type StreamMessage,
  type StreamOptions,
} from './event-stream.ts';
export type * from './options.ts';
export { OutfallClient } from './outfall-client.ts';
export { type ErrorCode, OutfallError } from './outfall-error.ts';
export { type Applied, type WaitOptions, waitUntilApplied } from './wait-until-applied.ts';
