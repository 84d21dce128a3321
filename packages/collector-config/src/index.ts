export { readExporterId } from './destination.ts';
export {
  COLLECTOR_ENVIRONMENT,
  COLLECTOR_MEMORY_MIB,
  COLLECTOR_STOP_GRACE_MS,
  POD_NAME_VARIABLE,
  POD_NAMESPACE_VARIABLE,
} from './environment.ts';
export type { BuiltinTarget, CollectorInputs } from './inputs.ts';
export { MASKING_VARIABLES } from './masking.ts';
export { renderCollectorConfig } from './render-collector-config.ts';
export { STORED_TIME_KEY } from './stored-time.ts';
