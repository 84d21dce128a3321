import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { EachBatchPayload } from 'kafkajs';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { ConsumeOptions } from './bus.ts';
import { FailureLog } from './failure-log.ts';

const BEAT_CHECK_MS = 250;
const REDELIVERY_MS = 500;

/**
 * Hands the batches of one fetch to the handler as one, so no partition queues behind another.
 * It keeps the handler's errors from kafkajs, where a TypeError would stop the consumer for good.
 */
export class Delivery {
  readonly #options: ConsumeOptions;
  readonly #stopped: AbortSignal;
  readonly #failures: FailureLog;
  readonly #inTurn = pLimit(1);
  readonly #waiting = new Set<EachBatchPayload>();
  #handling: Promise<unknown> = Promise.resolve();

  constructor(options: ConsumeOptions, stopped: AbortSignal, logger: Logger) {
    this.#options = options;
    this.#stopped = stopped;
    this.#failures = new FailureLog(logger, 'Handling messages from Kafka');
  }

  deliver(payload: EachBatchPayload): Promise<void> {
    this.#waiting.add(payload);
    return this.#inTurn(async () => {
      if (!this.#waiting.has(payload)) return;
      await nextTurn();
      const round = [...this.#waiting].filter(({ isRunning }) => isRunning());
      this.#waiting.clear();
      if (round.length === 0 || this.#stopped.aborted) return;

      // Offsets that stay unresolved are fetched again.
      if (!(await this.#handle(round, payload.heartbeat))) return;
      for (const { batch, resolveOffset } of round) resolveOffset(batch.lastOffset());
      await payload.commitOffsetsIfNecessary(payload.uncommittedOffsets());
    });
  }

  /** Resolves once no handler runs. */
  async idle(): Promise<void> {
    await this.#handling;
  }

  #handle(round: readonly EachBatchPayload[], heartbeat: () => Promise<void>): Promise<boolean> {
    // kafkajs has no timer for heartbeats. It meets a failed one's cause again after the handler.
    const beating = setInterval(() => heartbeat().catch(() => {}), BEAT_CHECK_MS);
    const values = round.flatMap(({ batch }) => batch.messages.map(({ value }) => value));
    const handling = this.#attempt(values).finally(() => clearInterval(beating));
    this.#handling = handling;
    return handling;
  }

  async #attempt(values: readonly (Buffer | null)[]): Promise<boolean> {
    try {
      await this.#options.handle(values);
      this.#failures.succeeded();
      return true;
    } catch (error) {
      this.#failures.failed(error);
      await sleep(REDELIVERY_MS, undefined, { signal: this.#stopped }).catch(() => {});
      return false;
    }
  }
}
