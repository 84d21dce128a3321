import { setTimeout as sleep } from 'node:timers/promises';
import { isPassing, OutfallClient, OutfallError, type StreamMessage } from '@outfall/client';
import { FLEET_URI } from '@outfall/domain';
import { followKafka } from './follow-kafka.ts';
import type { ConsumeOptions } from './options.ts';

const RETRY_MS = 1000;

/**
 * Follows the log until `signal` aborts, and waits out outages. It rejects if a callback throws, with the checkpoint
 * still before that event, and if the token or the scope ends.
 */
export async function consume(options: ConsumeOptions): Promise<void> {
  const { checkpoint: store, signal } = options;
  for await (const message of messagesFor(options)) {
    if (signal?.aborted) return;
    if (message.kind === 'event') await options.handle(message.event, message.checkpoint);
    if (message.kind === 'rewind') await options.onRewind?.(message.checkpoint);
    await store.save(message.checkpoint);
  }
}

async function* messagesFor(options: ConsumeOptions): AsyncGenerator<StreamMessage> {
  const { url, token, filters = {}, kafka, after = 0, signal, onOutage = warn } = options;
  const client = new OutfallClient({ url, token });
  const saved = await options.checkpoint.load();
  const from = saved
    ? { after: saved.position, epoch: saved.epoch }
    : { after: after === 'now' ? undefined : after };

  if (kafka) {
    if (
      (options.scope ?? FLEET_URI) !== FLEET_URI ||
      Object.values(filters).some((filter) => filter !== undefined)
    ) {
      throw new OutfallError(
        'invalid',
        'Kafka has the whole fleet, unfiltered. Leave out either kafka, or scope and filters.',
      );
    }
    return yield* followKafka(client, kafka, { ...from, signal, onOutage });
  }
  const scope = options.scope ?? (await scopeOfToken(client, onOutage, signal));
  yield* client.follow(scope, { ...filters, ...from, signal, onOutage });
}

async function scopeOfToken(
  client: OutfallClient,
  onOutage: (error: Error) => void,
  signal?: AbortSignal,
): Promise<string> {
  while (!signal?.aborted) {
    try {
      return (await client.me()).scope;
    } catch (error) {
      if (!isPassing(error)) throw error;
      onOutage(error);
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }
  return FLEET_URI;
}

function warn({ message }: Error): void {
  console.error(`${message} Trying again.`);
}
