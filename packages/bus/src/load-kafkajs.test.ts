import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { loadKafkajs } from './load-kafkajs.ts';

test.each([true, false])(
  'a client with enforceRequestTimeout %s keeps that choice',
  (enforceRequestTimeout) => {
    loadKafkajs();
    const RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue');
    const queue = new RequestQueue({ enforceRequestTimeout, requestTimeout: 1000 });

    queue.scheduleRequestTimeoutCheck();
    const isChecking = Boolean(queue.requestTimeoutIntervalId);
    queue.destroy();

    expect(isChecking).toBe(enforceRequestTimeout);
  },
);
