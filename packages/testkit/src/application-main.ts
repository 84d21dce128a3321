import { randomBytes } from 'node:crypto';
import {
  type Context,
  logs,
  metrics,
  ROOT_CONTEXT,
  SpanStatusCode,
  TraceFlags,
  trace,
} from '@opentelemetry/api';
import { setGlobalErrorHandler } from '@opentelemetry/core';
import { NodeSDK } from '@opentelemetry/sdk-node';
import type { SentTraces, Traffic } from './application.ts';

const traffic: Traffic = JSON.parse(process.argv[2] ?? '{}');
const scope = traffic.scope ?? 'pixeltable';

// Everything is made at once, which would overflow the SDK's own queues and its limit on open requests.
Object.assign(process.env, {
  OTEL_BSP_MAX_QUEUE_SIZE: '1000000',
  OTEL_BLRP_MAX_QUEUE_SIZE: '1000000',
  OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '4096',
  OTEL_BLRP_MAX_EXPORT_BATCH_SIZE: '4096',
});
// By default the SDK swallows a failed export.
setGlobalErrorHandler((error) => {
  console.error(error);
  process.exitCode = 1;
});
const sdk = new NodeSDK();
sdk.start();

const sent: SentTraces = {
  ordinary: repeat(traffic.ordinary, () => sendTrace('ordinary')),
  errors: repeat(traffic.errors, () => sendTrace('error')),
  slow: repeat(traffic.slow, () => sendTrace('slow')),
};
repeat(traffic.logs, (index) =>
  logs.getLogger(scope).emit({ severityText: 'INFO', body: `log ${index}`.padEnd(traffic.logBytes ?? 0) }),
);
repeat(traffic.metrics, (index) => metrics.getMeter(scope).createCounter(`counter.${index}`).add(1));

await sdk.shutdown();
console.log(JSON.stringify(sent));

function repeat<Result>(count: number | undefined, make: (index: number) => Result): Result[] {
  return Array.from({ length: count ?? 0 }, (_, index) => make(index));
}

/** Times are stated, not measured, so that a busy machine cannot make an ordinary trace slow. */
function sendTrace(kind: 'ordinary' | 'error' | 'slow'): string {
  const tracer = trace.getTracer(scope);
  const end = new Date();
  const startTime = new Date(end.getTime() - (kind === 'slow' ? 1500 : 20));
  const root = tracer.startSpan(kind, { startTime }, parentContext());
  const child = tracer.startSpan('query', { startTime }, trace.setSpan(ROOT_CONTEXT, root));
  if (kind === 'error') child.setStatus({ code: SpanStatusCode.ERROR, message: 'The query failed.' });
  child.end(new Date(startTime.getTime() + 10));
  root.end(end);
  return root.spanContext().traceId;
}

function parentContext(): Context {
  if (!traffic.unsampledParent) return ROOT_CONTEXT;
  return trace.setSpanContext(ROOT_CONTEXT, {
    traceId: randomBytes(16).toString('hex'),
    spanId: randomBytes(8).toString('hex'),
    traceFlags: TraceFlags.NONE,
    isRemote: true,
  });
}
