export { findCollector } from './find-collector.ts';
export { installCollector } from './install-collector.ts';
export { COLLECTOR_IMAGE, COLLECTOR_VERSION } from './release.ts';
