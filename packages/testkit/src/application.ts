import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** How much of each to send. A trace is a root named after its kind, and one child. */
export interface Traffic {
  readonly ordinary?: number;
  readonly errors?: number;
  readonly slow?: number;
  /** Lines `log 0`, `log 1` and so on. */
  readonly logs?: number;
  /** Pads each line to this length. */
  readonly logBytes?: number;
  /** Counters `counter.0`, `counter.1` and so on, each with the value 1. */
  readonly metrics?: number;
  /** The instrumentation scope, by default `pixeltable`. */
  readonly scope?: string;
  /** Makes each trace continue one that a gateway began and marked as not sampled. */
  readonly unsampledParent?: boolean;
}

/** Trace ids, by kind. */
export type SentTraces = Record<'ordinary' | 'errors' | 'slow', string[]>;

const MAIN = fileURLToPath(new URL('application-main.ts', import.meta.url));

/**
 * Runs an application on the real OpenTelemetry SDK, in a process that has `env` (a pod's env.json) and no
 * other variable. Returns once the collector has accepted everything, and fails if it has not.
 */
export async function runApplication(
  env: Readonly<Record<string, string>>,
  traffic: Traffic,
): Promise<SentTraces> {
  if (!env.OTEL_EXPORTER_OTLP_ENDPOINT) throw new Error('The environment points at no collector.');
  const { stdout } = await promisify(execFile)(process.execPath, [MAIN, JSON.stringify(traffic)], {
    env,
    maxBuffer: Infinity,
  });
  return JSON.parse(stdout);
}
