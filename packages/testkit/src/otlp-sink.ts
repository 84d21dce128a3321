import type { Protocol } from '@outfall/domain';
import { listenGrpc, listenHttp, type RawRequest, type ServerTls, type Verdict } from './otlp-listeners.ts';
import { decodeProtobuf } from './otlp-protobuf.ts';
import {
  type LogRecord,
  type MetricRecord,
  type Records,
  readRecords,
  type SpanRecord,
} from './otlp-records.ts';

export interface SinkRequest extends RawRequest, Records {}

export interface SinkOptions {
  /** A sink for either HTTP protocol, the default, takes both. */
  readonly protocol?: Protocol;
  readonly tls?: ServerTls;
  readonly port?: number;
  /** 200 accepts the request, as a sink does by default; another status refuses it; `hang` never answers. */
  judge?(request: SinkRequest): Verdict;
}

/** The lists grow as requests come in. Records are those of accepted requests only. */
export interface OtlpSink extends Records {
  readonly url: string;
  readonly port: number;
  readonly requests: readonly (SinkRequest & { readonly verdict: Verdict })[];
  close(): Promise<void>;
}

/** A backend on loopback that records what it is sent. */
export async function startOtlpSink({ protocol, tls, port = 0, judge }: SinkOptions = {}): Promise<OtlpSink> {
  const requests: OtlpSink['requests'][number][] = [];
  const spans: SpanRecord[] = [];
  const logs: LogRecord[] = [];
  const metrics: MetricRecord[] = [];

  function receive(raw: RawRequest): Verdict {
    const decoded =
      raw.protocol === 'http/json' ? JSON.parse(raw.body.toString()) : decodeProtobuf(raw.signal, raw.body);
    const request = { ...raw, ...readRecords(decoded) };
    const verdict = judge?.(request) ?? 200;
    requests.push({ ...request, verdict });
    if (verdict === 200) {
      spans.push(...request.spans);
      logs.push(...request.logs);
      metrics.push(...request.metrics);
    }
    return verdict;
  }

  const listener = await (protocol === 'grpc' ? listenGrpc : listenHttp)(receive, port, tls);
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${listener.port}`;
  return { ...listener, url, requests, spans, logs, metrics };
}
