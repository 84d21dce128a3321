import { gzipSync } from 'node:zlib';
import type { Backend, Route, Signal } from '@outfall/domain';
import type { EgressRequest } from '@outfall/egress';

type Probe = Pick<EgressRequest, 'url' | 'headers' | 'body' | 'http2'>;

const OTLP_NAMES: Readonly<Record<Signal, { service: string; field: string }>> = {
  traces: { service: 'trace.v1.TraceService', field: 'resourceSpans' },
  metrics: { service: 'metrics.v1.MetricsService', field: 'resourceMetrics' },
  logs: { service: 'logs.v1.LogsService', field: 'resourceLogs' },
};

/** Field 1, of length 0: one resource without records, in each signal's export request. */
const EMPTY_EXPORT = Buffer.from([0x0a, 0x00]);

/** An export as the collector would frame it, but with no records, so a test leaves nothing in the backend. */
export function probe(signal: Signal, route: Route, compression: Backend['compression']): Probe {
  const { service, field } = OTLP_NAMES[signal];
  const isJson = route.protocol === 'http/json';
  const message = isJson ? Buffer.from(JSON.stringify({ [field]: [{}] })) : EMPTY_EXPORT;
  const gzip = compression === 'gzip';
  const body = gzip ? gzipSync(message) : message;
  if (route.protocol !== 'grpc') {
    const type = isJson ? 'application/json' : 'application/x-protobuf';
    return {
      url: route.target,
      headers: { 'content-type': type, ...(gzip && { 'content-encoding': 'gzip' }) },
      body,
    };
  }
  return {
    url: `${route.tls ? 'https' : 'http'}://${route.target}/opentelemetry.proto.collector.${service}/Export`,
    headers: { 'content-type': 'application/grpc', te: 'trailers', ...(gzip && { 'grpc-encoding': 'gzip' }) },
    body: grpcFrame(body, gzip),
    http2: true,
  };
}

function grpcFrame(message: Buffer, compressed: boolean): Buffer {
  const prefix = Buffer.alloc(5);
  prefix.writeUInt8(compressed ? 1 : 0);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}
