/** The release whose behaviour the rendered config relies on. The builder manifest names the same one. */
export const COLLECTOR_VERSION = '0.165.0';

export const COLLECTOR_IMAGE = `otel/opentelemetry-collector-contrib:${COLLECTOR_VERSION}`;
