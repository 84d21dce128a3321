import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { BusSettings, Topic } from './bus.ts';
import { NoAnswer, RETRY, Session, within } from './session.ts';
import { prefixed } from './topics.ts';

const SILENCE_MS = 30_000;
const FETCH_WAIT_MS = 100;

type Handle = (values: readonly (Buffer | null)[]) => Promise<void>;

/**
 * Hands over all that the topic holds now, once. It commits and creates nothing, and rejects in an outage
 * or when aborted.
 */
export async function readTopic(
  settings: BusSettings,
  name: Topic,
  logger: Logger,
  handle: Handle,
  signal?: AbortSignal,
): Promise<void> {
  signal?.throwIfAborted();
  const session = new Session(settings, logger);
  const topic = prefixed(settings, name);
  const consumer = session.kafka.consumer({
    groupId: prefixed(settings, `reader-${randomUUID()}`),
    maxWaitTimeInMs: FETCH_WAIT_MS,
    allowAutoTopicCreation: false,
    retry: { ...RETRY, restartOnFailure: async () => false },
  });
  let silence: NodeJS.Timeout | undefined;
  const hangUp = (): void => session.end();
  signal?.addEventListener('abort', hangUp);
  try {
    const unread = await within(SILENCE_MS, lastOffsets(session, topic));
    if (unread.size === 0) return;
    await new Promise<void>((resolve, reject) => {
      silence = setTimeout(() => reject(new NoAnswer('The broker has gone silent')), SILENCE_MS);
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      const run = async (): Promise<void> => {
        await consumer.connect();
        await consumer.subscribe({ topics: [topic], fromBeginning: true });
        await consumer.run({
          autoCommit: false,
          async eachBatch({ batch }) {
            await handle(batch.messages.map(({ value }) => value)).catch(reject);
            silence?.refresh();
            if (Number(batch.lastOffset()) >= (unread.get(batch.partition) ?? 0))
              unread.delete(batch.partition);
            if (unread.size === 0) resolve();
          },
        });
      };
      run().catch(reject);
    });
  } finally {
    clearTimeout(silence);
    await within(SILENCE_MS, consumer.disconnect()).catch(() => {});
    signal?.removeEventListener('abort', hangUp);
    session.end();
  }
}

/** Of the partitions that hold anything. */
async function lastOffsets(session: Session, topic: string): Promise<Map<number, number>> {
  const admin = session.kafka.admin();
  await admin.connect();
  const partitions = (await admin.listTopics()).includes(topic) ? await admin.fetchTopicOffsets(topic) : [];
  await admin.disconnect();
  const filled = partitions.filter(({ low, high }) => low !== high);
  return new Map(filled.map(({ partition, high }) => [partition, Number(high) - 1]));
}
