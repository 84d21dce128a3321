import type { Producer, TopicMessages } from 'kafkajs';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { sizeBytes, splitIntoBatches } from './batches.ts';
import { type BusSettings, type Message, TOPICS } from './bus.ts';
import { FailureLog, reasonFor } from './failure-log.ts';
import { loadKafkajs } from './load-kafkajs.ts';
import { NoAnswer, RETRY, Session, within } from './session.ts';
import { ensureTopics, prefixed } from './topics.ts';

const SEND_TIMEOUT_MS = 10_000;
const CLOSE_GRACE_MS = 2_000;
// Under the brokers' default of 1 MiB.
const BATCH_BYTES = 1_000_000;
const HEADERS = { 'content-type': 'application/cloudevents+json; charset=UTF-8' };

/**
 * One send at a time keeps the order. Idempotence stays off: after a failed send, kafkajs reuses
 * sequence numbers, and the broker acknowledges and discards the next batch.
 */
export class Publisher {
  readonly #settings: BusSettings;
  readonly #logger: Logger;
  readonly #failures: FailureLog;
  readonly #inTurn = pLimit(1);
  #open: { session: Session; producer: Promise<Producer> } | undefined;
  #closed = false;

  constructor(settings: BusSettings, logger: Logger) {
    this.#settings = settings;
    this.#logger = logger;
    this.#failures = new FailureLog(logger, 'Publishing to Kafka');
  }

  publish(messages: readonly Message[]): Promise<void> {
    return this.#inTurn(async () => {
      try {
        await this.#sendAll(messages, BATCH_BYTES);
        if (messages.length > 0) this.#failures.succeeded();
      } catch (error) {
        this.#failures.failed(error);
        throw new Error(`Cannot publish to Kafka: ${reasonFor(error)}`);
      }
    });
  }

  async close(): Promise<void> {
    const drained = this.#inTurn(() => {});
    await within(CLOSE_GRACE_MS, drained).catch(() => {});
    this.#closed = true;
    this.#disconnect();
  }

  async #sendAll(messages: readonly Message[], limitBytes: number): Promise<void> {
    for (const batch of splitIntoBatches(messages, limitBytes)) {
      try {
        await this.#send(batch);
      } catch (error) {
        if (!isTooLarge(error)) throw error;
        const bytes = sizeBytes(batch);
        if (batch.length === 1) {
          throw new Error(
            `A message of about ${bytes} bytes is too large. Raise its topic's max.message.bytes.`,
          );
        }
        await this.#sendAll(batch, bytes / 2);
      }
    }
  }

  async #send(batch: readonly Message[]): Promise<void> {
    if (this.#closed) throw new Error('The bus is closed.');
    const reused = this.#open !== undefined;
    this.#open ??= this.#connect();
    const request = { acks: -1, timeout: SEND_TIMEOUT_MS, topicMessages: this.#byTopic(batch) };
    const sending = this.#open.producer.then((producer) => producer.sendBatch(request));
    try {
      await within(SEND_TIMEOUT_MS, sending);
    } catch (error) {
      if (isTooLarge(error)) throw error;
      this.#disconnect();
      // An old session may only have missed that a broker restarted or a topic was deleted.
      if (!reused || error instanceof NoAnswer) throw error;
      await this.#send(batch);
    }
  }

  #connect(): { session: Session; producer: Promise<Producer> } {
    const session = new Session(this.#settings, this.#logger);
    const producer = session.kafka.producer({
      createPartitioner: loadKafkajs().Partitioners.DefaultPartitioner,
      allowAutoTopicCreation: false,
      idempotent: false,
      retry: RETRY,
    });
    const connected = ensureTopics(session, this.#settings).then(() => producer.connect());
    return { session, producer: connected.then(() => producer) };
  }

  #disconnect(): void {
    this.#open?.session.end();
    this.#open = undefined;
  }

  #byTopic(batch: readonly Message[]): TopicMessages[] {
    return TOPICS.map((name) => ({
      topic: prefixed(this.#settings, name),
      messages: batch
        .filter(({ topic }) => topic === name)
        .map(({ key, value }) => ({ key, value, headers: HEADERS })),
    })).filter(({ messages }) => messages.length > 0);
  }
}

function isTooLarge(error: unknown): boolean {
  return (error as { type?: string }).type === 'MESSAGE_TOO_LARGE';
}
