import { EventEmitter, once } from 'node:events';
import { type FollowOptions, isPassing, type OutfallClient, type StreamMessage } from '@outfall/client';
import { FLEET_URI } from '@outfall/domain';
import { listenToTopics } from './listen-to-topics.ts';
import type { KafkaOptions } from './options.ts';
import { Sequencer } from './sequencer.ts';

/** Partitions are fetched apart, so a gap usually closes by itself within this time. */
const GAP_MS = 1000;
/** No later message reveals the loss of the last one, or of a whole topic. */
const SILENCE_MS = 5000;

type Start = Pick<FollowOptions, 'after' | 'epoch' | 'signal'> & { onOutage(error: Error): void };

/** Kafka is the quick way and the API the sure one. While either is down, the other goes on. */
export async function* followKafka(
  client: OutfallClient,
  kafka: KafkaOptions,
  start: Start,
): AsyncGenerator<StreamMessage> {
  const { after, epoch, signal, onOutage } = start;
  const sequencer = new Sequencer(
    after === undefined || epoch === undefined ? undefined : { position: after, epoch },
  );
  const wakes = new EventEmitter();
  const wake = (): boolean => wakes.emit('wake');

  async function* readToEnd(): AsyncGenerator<StreamMessage> {
    const { position = after, epoch } = sequencer.checkpoint ?? {};
    const caughtUp = sequencer.beginCatchUp();
    try {
      for await (const message of client.stream(FLEET_URI, {
        after: position,
        epoch,
        follow: false,
        signal,
      })) {
        const moved = message.kind !== 'start' || !sequencer.checkpoint;
        sequencer.moveTo(message.checkpoint);
        if (moved) yield message;
      }
      caughtUp();
    } catch (error) {
      if (!isPassing(error)) throw error;
      onOutage(error);
    }
  }

  const close = await listenToTopics(kafka, onOutage, (values) => {
    for (const value of values) sequencer.offer(value);
    wake();
  });
  signal?.addEventListener('abort', wake);
  try {
    for (let movedAt = -Infinity; !signal?.aborted;) {
      const next = sequencer.take();
      const waitMs = movedAt + (sequencer.hasGap ? GAP_MS : SILENCE_MS) - performance.now();
      if (!next && waitMs > 0) {
        const timer = setTimeout(wake, waitMs);
        await once(wakes, 'wake');
        clearTimeout(timer);
        continue;
      }
      if (next) yield { kind: 'event', ...next };
      else yield* readToEnd();
      movedAt = performance.now();
    }
  } finally {
    signal?.removeEventListener('abort', wake);
    await close();
  }
}
