import type { Message } from './bus.ts';

// A record's framing and its content-type header, rounded up.
const OVERHEAD_BYTES = 100;

export function sizeBytes(messages: readonly Message[]): number {
  return messages.reduce(
    (sum, { key, value }) => sum + Buffer.byteLength(key) + Buffer.byteLength(value) + OVERHEAD_BYTES,
    0,
  );
}

/** Splits in order. A message over the limit travels alone. */
export function splitIntoBatches(messages: readonly Message[], limitBytes: number): Message[][] {
  const batches: Message[][] = [];
  let batch: Message[] = [];
  let roomBytes = 0;
  for (const message of messages) {
    const bytes = sizeBytes([message]);
    if (bytes > roomBytes) {
      batch = [];
      batches.push(batch);
      roomBytes = limitBytes;
    }
    batch.push(message);
    roomBytes -= bytes;
  }
  return batches;
}
