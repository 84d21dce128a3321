import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer as KafkaConsumer } from 'kafkajs';
import type { Logger } from 'pino';
import type { BusSettings, ConsumeOptions, Consumer } from './bus.ts';
import { Delivery } from './delivery.ts';
import { FailureLog } from './failure-log.ts';
import { NoAnswer, RETRY, Session, within } from './session.ts';
import { ensureTopics, prefixed } from './topics.ts';

// The least that brokers allow. A killed member's partitions stall this long.
const SESSION_TIMEOUT_MS = 6_000;
const HEARTBEAT_MS = 1_000;
const REBALANCE_TIMEOUT_MS = 30_000;
// Longer than any rebalance, so only a client that hangs is this quiet.
const SILENCE_MS = 40_000;
// An idle fetch cannot be interrupted, so this much is added to each rebalance and stop. Each one costs CPU.
const FETCH_WAIT_MS = 1_000;
// This many partitions reach the handler in one call.
const PARTITIONS_AT_ONCE = 32;
const PREPARE_TIMEOUT_MS = 10_000;
const LEAVE_TIMEOUT_MS = 2_000;
const REJOIN_MS = 500;

/** One member of a consumer group, which joins again with a new session after every failure. */
export class GroupMember implements Consumer {
  readonly #settings: BusSettings;
  readonly #options: ConsumeOptions;
  readonly #logger: Logger;
  readonly #failures: FailureLog;
  readonly #stopping = new AbortController();
  readonly #delivery: Delivery;
  readonly #running: Promise<void>;
  #confirmedAtMs = Number.NEGATIVE_INFINITY;

  constructor(settings: BusSettings, options: ConsumeOptions, logger: Logger) {
    this.#settings = settings;
    this.#options = options;
    this.#logger = logger;
    this.#failures = new FailureLog(logger, 'Consuming from Kafka');
    this.#delivery = new Delivery(options, this.#stopping.signal, logger);
    this.#running = this.#run();
  }

  connected(): boolean {
    return !this.#stopping.signal.aborted && performance.now() - this.#confirmedAtMs < SESSION_TIMEOUT_MS;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const session = new Session(this.#settings, this.#logger);
      const consumer = this.#createConsumer(session);
      await this.#consume(session, consumer).catch((error) => this.#failures.failed(error));
      this.#confirmedAtMs = Number.NEGATIVE_INFINITY;

      await this.#delivery.idle();
      await within(LEAVE_TIMEOUT_MS, consumer.disconnect()).catch(() => {});
      session.end();
      await sleep(REJOIN_MS, undefined, { signal }).catch(() => {});
    }
  }

  #createConsumer(session: Session): KafkaConsumer {
    return session.kafka.consumer({
      groupId: prefixed(this.#settings, this.#options.group),
      sessionTimeout: SESSION_TIMEOUT_MS,
      heartbeatInterval: HEARTBEAT_MS,
      rebalanceTimeout: REBALANCE_TIMEOUT_MS,
      maxWaitTimeInMs: FETCH_WAIT_MS,
      allowAutoTopicCreation: false,
      retry: { ...RETRY, restartOnFailure: async () => false },
    });
  }

  /** Resolves when the member is stopped. A failed join shows only as a crash: `run` still resolves. */
  #consume(session: Session, consumer: KafkaConsumer): Promise<void> {
    const { signal } = this.#stopping;
    const cleanUps: (() => void)[] = [];
    return new Promise<void>((resolve, reject) => {
      const onStop = (): void => resolve();
      const silence = setTimeout(() => reject(new NoAnswer('The broker has gone silent')), SILENCE_MS);
      const confirm = (): void => {
        silence.refresh();
        this.#confirmedAtMs = performance.now();
        this.#failures.succeeded();
      };
      signal.addEventListener('abort', onStop);
      cleanUps.push(
        () => signal.removeEventListener('abort', onStop),
        () => clearTimeout(silence),
        consumer.on(consumer.events.GROUP_JOIN, confirm),
        consumer.on(consumer.events.HEARTBEAT, confirm),
        consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error)),
      );
      this.#join(session, consumer).catch(reject);
    }).finally(() => {
      for (const cleanUp of cleanUps) cleanUp();
    });
  }

  async #join(session: Session, consumer: KafkaConsumer): Promise<void> {
    await within(PREPARE_TIMEOUT_MS, ensureTopics(session, this.#settings));
    await consumer.connect();
    // Also where an offset that the topic no longer has resets to.
    await consumer.subscribe({
      topics: [prefixed(this.#settings, this.#options.topic)],
      fromBeginning: true,
    });
    await consumer.run({
      autoCommit: false,
      eachBatchAutoResolve: false,
      partitionsConsumedConcurrently: PARTITIONS_AT_ONCE,
      eachBatch: (payload) => this.#delivery.deliver(payload),
    });
  }
}
