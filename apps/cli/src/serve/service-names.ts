export const SERVICE_NAMES = [
  'api',
  'relay',
  'projector',
  'config-worker',
  'restart-worker',
  'notifier',
] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];
