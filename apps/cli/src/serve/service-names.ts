export const SERVICE_NAMES = ['api', 'relay', 'projector', 'config-worker', 'restart-worker'] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];
