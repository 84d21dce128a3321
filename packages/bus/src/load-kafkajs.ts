import { createRequire } from 'node:module';
import type * as Kafkajs from 'kafkajs';

interface RequestQueue {
  readonly pending: readonly unknown[];
  readonly inflight: ReadonlyMap<number, { sentAt: number; requestTimeout: number; timeoutRequest(): void }>;
  readonly enforceRequestTimeout: boolean;
  requestTimeoutIntervalId?: NodeJS.Timeout;
  isConnected(): boolean;
  destroy(): void;
  scheduleCheckPendingRequests(this: RequestQueue): void;
  scheduleRequestTimeoutCheck(this: RequestQueue): void;
}

const TIMEOUT_CHECK_MS = 2_000;

const load = createRequire(import.meta.url);
let loaded: typeof Kafkajs | undefined;

/** On first use, so that a process without brokers does not pay for it. */
export function loadKafkajs(): typeof Kafkajs {
  if (!loaded) {
    const { prototype } = load('kafkajs/src/network/requestQueue');
    stopIdleSpin(prototype);
    slowTimeoutChecks(prototype);
    loaded = load('kafkajs') as typeof Kafkajs;
  }
  return loaded;
}

/** With nothing pending, each connection would rearm a negative timeout for ever. Adding a request arms it. */
function stopIdleSpin(prototype: RequestQueue): void {
  const schedule = prototype.scheduleCheckPendingRequests;
  prototype.scheduleCheckPendingRequests = function (): void {
    if (this.pending.length > 0) schedule.call(this);
  };
}

/** Each connection would wake the process ten times a second, to look for requests that are ten seconds old. */
function slowTimeoutChecks(prototype: RequestQueue): void {
  prototype.scheduleRequestTimeoutCheck = function (): void {
    // A program that embeds the consumer may have clients of its own, with timeouts switched off.
    if (!this.enforceRequestTimeout) return;
    this.destroy();
    this.requestTimeoutIntervalId = setInterval(() => {
      const overdue = [...this.inflight.values()].filter(
        (one) => one.sentAt + one.requestTimeout < Date.now(),
      );
      for (const request of overdue) request.timeoutRequest();
      if (!this.isConnected()) this.destroy();
    }, TIMEOUT_CHECK_MS);
  };
}
