export type { AuditCheckpoint, Verdict } from '@outfall/audit';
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
export type { ConnectionOptions } from './connection.ts';
export type {
  EventFilters,
  FollowOptions,
  StreamMessage,
  StreamOptions,
} from './event-stream.ts';
export type * from './options.ts';
export { OutfallClient } from './outfall-client.ts';
export { type ErrorCode, isOutage, isPassing, OutfallError } from './outfall-error.ts';
export { randomText } from './random-text.ts';
export { readServerUrl } from './server-url.ts';
export { type Applied, type WaitOptions, waitUntilApplied } from './wait-until-applied.ts';
