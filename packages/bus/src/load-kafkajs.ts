import { createRequire } from 'node:module';
import type * as Kafkajs from 'kafkajs';

interface RequestQueue {
  readonly pending: readonly unknown[];
  scheduleCheckPendingRequests(this: RequestQueue): void;
}

const load = createRequire(import.meta.url);
let loaded: typeof Kafkajs | undefined;

/** On first use, so that a process without brokers does not pay for it. */
export function loadKafkajs(): typeof Kafkajs {
  if (!loaded) {
    stopIdleSpin(load('kafkajs/src/network/requestQueue').prototype);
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
